package export

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

type block int

const (
	userBlock block = iota
	replyBlock
	foldBlock
)

// markdownDocument is the Markdown format.
type markdownDocument struct {
	out      *bufio.Writer
	markdown goldmark.Markdown
	last     block
}

func (d *markdownDocument) begin(title string, facts []string) {
	fmt.Fprintf(d.out, "# %s\n", d.line(title))
	for _, fact := range facts {
		fmt.Fprintf(d.out, "\n%s\n", d.line(fact))
	}
}

func (d *markdownDocument) user(parts []messages.Part) {
	d.last = userBlock
	fmt.Fprint(d.out, "\n## You\n")
	d.parts(parts)
}

func (d *markdownDocument) parts(parts []messages.Part) {
	for _, part := range parts {
		if part.Kind == messages.PartImage {
			fmt.Fprintf(d.out, "\n![image](%s)\n", dataURL(part.Image))
		} else {
			fmt.Fprintf(d.out, "\n%s\n", d.escapeMarkup(quote(part.Text)))
		}
	}
}

func quote(markdown string) string {
	return "> " + strings.ReplaceAll(strings.TrimSpace(plain.WithLF(markdown)), "\n", "\n> ")
}

func (d *markdownDocument) reply(markdown string) {
	// A fence that is left open would swallow what follows. The end of a quote closes it.
	if d.parse(plain.Lines(markdown)+"\n\nend").LastChild().Kind() != ast.KindParagraph {
		markdown = quote(markdown)
	}
	d.open(replyBlock)
	fmt.Fprintf(d.out, "\n%s\n", d.escapeMarkup(markdown))
}

// open heads the agent's turn, and parts two replies, since a list in one would run into the next.
func (d *markdownDocument) open(next block) {
	if d.last == userBlock {
		fmt.Fprint(d.out, "\n## zettcode\n")
	} else if d.last == replyBlock && next == replyBlock {
		fmt.Fprint(d.out, "\n---\n")
	}
	d.last = next
}

// line writes a text that is no Markdown. It gets backslashes only if it would lose characters, as __init__.py would.
func (d *markdownDocument) line(text string) string {
	text = plain.Line(text, len(text))
	var shown strings.Builder
	_ = d.markdown.Convert([]byte(text), &shown) // A builder does not fail.
	if shown.String() != fmt.Sprintf("<p>%s</p>\n", util.EscapeHTML([]byte(text))) {
		text = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "&", `\&`).Replace(text)
	}
	return d.escapeMarkup(text)
}

func (d *markdownDocument) folded(f fold) {
	d.open(foldBlock)
	language := "text"
	if f.isDiff {
		language = "diff"
	}
	fmt.Fprintf(d.out, "\n%s\n\n%s\n", d.line("● "+f.heading), plain.Fenced(language, f.body))
	d.parts(f.images)
}

func (d *markdownDocument) end() {}

func (d *markdownDocument) parse(markdown string) ast.Node {
	return d.markdown.Parser().Parse(text.NewReader([]byte(markdown)))
}

// escapeMarkup writes each "<" and "![" outside code with an entity, so that no viewer takes it for a tag or fetches an image.
func (d *markdownDocument) escapeMarkup(markdown string) string {
	markdown = strings.TrimRight(plain.Lines(markdown), " \n")
	if !strings.Contains(markdown, "<") && !strings.Contains(markdown, "![") {
		return markdown
	}
	var b strings.Builder
	done, entities := 0, strings.NewReplacer("<", "&lt;", "![", "&#33;[")
	keep := func(code text.Segment) {
		if code.Start >= done {
			b.WriteString(entities.Replace(markdown[done:code.Start]) + markdown[code.Start:code.Stop])
			done = code.Stop
		}
	}
	_ = ast.Walk(d.parse(markdown), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		// Viewers disagree on code that is indented or whose backticks are on other lines, so that is not trusted.
		if span, ok := node.(*ast.Text); entering && ok && span.Parent().Kind() == ast.KindCodeSpan {
			if strings.HasSuffix(markdown[:span.Segment.Start], "`") && strings.HasPrefix(markdown[span.Segment.Stop:], "`") {
				keep(span.Segment)
			}
		} else if entering && node.Kind() == ast.KindFencedCodeBlock {
			for i := range node.Lines().Len() {
				keep(node.Lines().At(i))
			}
		}
		return ast.WalkContinue, nil
	})
	keep(text.NewSegment(len(markdown), len(markdown)))
	return b.String()
}
