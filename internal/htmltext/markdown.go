// Package htmltext turns a web page into Markdown for a model to read. Text is not escaped, so that it can be quoted and searched.
package htmltext

import (
	"cmp"
	"context"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

const (
	// maxLink bounds an address that is worth its tokens.
	maxLink = 2000
	// linkDistance is the bytes within which an address is not repeated. References link a type at each mention.
	linkDistance = 5000
)

// Page is the main content of a web page.
type Page struct {
	Markdown string
	// Anchor is the offset of the line that the address's fragment names, or 0.
	Anchor int
	// Cut means that the end is missing.
	Cut bool
}

// Convert takes a page in UTF-8 and its address. It stops once it has written about limit bytes, or ctx ends.
func Convert(ctx context.Context, source string, address *url.URL, limit int) Page {
	var p parser
	root, whole := p.parse(ctx, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source))
	c := converter{writer: writer{limit: limit}, ctx: ctx, address: address, base: address, linked: map[string]int{}}
	if base, err := address.Parse(p.base); err == nil && len(p.base) <= maxLink {
		c.base = base
	}
	main := mainContent(root)
	if main.find(func(n *node) bool { return n.tag == "h1" }) == nil {
		c.span("# ", "", func() { c.words(p.title) })
		c.lineBreak(2)
	}
	c.children(main)
	text := string(c.out)
	return Page{Markdown: text, Anchor: strings.LastIndexByte(text[:min(c.anchor, len(text))], '\n') + 1, Cut: !whole || c.full()}
}

type converter struct {
	writer
	ctx           context.Context
	address, base *url.URL
	// linked has the offset at which each address was last written.
	linked map[string]int
	// anchor is an offset within the first line of the fragment's element.
	anchor int
	// inItem counts the open list items.
	inItem int
}

func (c *converter) children(n *node) {
	for _, child := range n.children {
		if c.full() || c.ctx.Err() != nil {
			return
		}
		c.node(child)
	}
}

func (c *converter) node(n *node) {
	c.noteAnchor(n)
	if !isBlock(n.tag) {
		c.inline(n)
		return
	}
	breaks := 2
	if slices.Contains([]string{"div", "dd", "li", "tr", "td", "th"}, n.tag) || c.inItem > 0 && (n.tag == "ul" || n.tag == "ol") {
		breaks = 1
	}
	c.lineBreak(breaks)
	c.block(n)
	if n.tag == "dt" {
		breaks = 1
	}
	c.lineBreak(breaks)
}

func (c *converter) noteAnchor(n *node) {
	if fragment := c.address.Fragment; fragment != "" && c.anchor == 0 && (n.attribute("id") == fragment || n.tag == "a" && n.attribute("name") == fragment) {
		c.anchor = len(c.out)
		if isBlock(n.tag) || c.breaks > 0 {
			c.anchor += len("\n\n")
		}
	}
}

func (c *converter) block(n *node) {
	content := func() { c.children(n) }
	switch level := headingLevel(n.tag); {
	case c.flat > 0 && n.tag == "pre":
		c.code(n)
	case c.flat > 0:
		content()
	case level > 0:
		c.span(strings.Repeat("#", level)+" ", "", content)
	case n.tag == "pre":
		if code := strings.TrimLeft(rawText(n), "\n"); strings.TrimSpace(code) != "" {
			c.lines(plain.Fenced(language(n), code))
		}
	case n.tag == "ul", n.tag == "ol", n.tag == "menu":
		c.list(n)
	case n.tag == "li":
		c.item(n, "- ")
	case n.tag == "blockquote":
		c.indented("> ", "> ", content)
	case n.tag == "table" && holdsData(n):
		c.table(n)
	default:
		content()
	}
}

func (c *converter) list(n *node) {
	number, err := strconv.Atoi(n.attribute("start"))
	if err != nil {
		number = 1
	}
	for _, child := range n.children {
		switch {
		case child.tag == "li" && n.tag == "ol":
			c.noteAnchor(child)
			c.item(child, strconv.Itoa(number)+". ")
			number++
		case child.tag == "ul", child.tag == "ol":
			c.item(&node{children: []*node{child}}, "  ")
		default:
			c.node(child)
		}
	}
}

func (c *converter) item(n *node, bullet string) {
	c.lineBreak(1)
	start := len(c.out)
	c.inItem++
	c.indented(bullet, strings.Repeat(" ", len(bullet)), func() { c.children(n) })
	c.inItem--
	if len(c.out) > start {
		c.breaks = 0 // an item's last paragraph needs no empty line
	}
	c.lineBreak(1)
}

func (c *converter) inline(n *node) {
	switch n.tag {
	case "":
		c.words(text(n))
	case "br":
		c.lineBreak(min(c.breaks+1, 2))
	case "a":
		c.link(n)
	case "img":
		if source := c.resolve(n.attribute("src")); source != "" {
			c.span("![", "]("+source+")", func() { c.words(n.attribute("alt")) })
		}
	case "input":
		if _, checked := n.lookup("checked"); checked && c.inItem > 0 {
			c.words("[x] ")
		}
	case "code", "tt", "kbd", "samp":
		if hasBlocks(n) {
			c.children(n)
		} else {
			c.code(n)
		}
	case "b", "strong":
		c.marked(n, "**", "**")
	case "i", "em":
		c.marked(n, "*", "*")
	case "del", "s", "strike":
		c.marked(n, "~~", "~~")
	case "sup":
		if n.size < maxLink && strings.Contains(strings.TrimSpace(rawText(n)), " ") {
			c.marked(n, "^(", ")")
		} else {
			c.marked(n, "^", "")
		}
	default:
		c.children(n)
	}
}

// marked leaves out the marks around blocks, which are mostly there because an end tag is missing.
func (c *converter) marked(n *node, opening, closing string) {
	if hasBlocks(n) {
		c.children(n)
	} else {
		c.span(opening, closing, func() { c.children(n) })
	}
}

func hasBlocks(n *node) bool {
	return n.find(func(inner *node) bool { return isBlock(inner.tag) }) != nil
}

func (c *converter) code(n *node) {
	code, opening, closing := rawText(n), "`", "`"
	if strings.Contains(code, "`") {
		opening, closing = "`` ", " ``"
	}
	c.span(opening, closing, func() { c.words(code) })
}

func (c *converter) link(n *node) {
	reference := strings.TrimSpace(n.attribute("href"))
	// A link within the page leads nowhere new.
	if strings.HasPrefix(reference, "#") {
		if !slices.Contains([]string{"#", "¶", "§", "🔗", "↩"}, strings.TrimSpace(rawText(n))) {
			c.children(n)
		}
		return
	}
	target, start := c.resolve(reference), len(c.out)
	if last, repeated := c.linked[target]; repeated && start-last < linkDistance || target == "" || n.size > maxLink || target == rawText(n) {
		c.children(n)
		return
	}
	c.span("[", "]("+target+")", func() { c.children(n) })
	if len(c.out) > start {
		c.linked[target] = len(c.out)
	}
}

// resolve returns an absolute address, or nothing for one that is of no use.
func (c *converter) resolve(reference string) string {
	if reference == "" || len(reference) > maxLink {
		return ""
	}
	target, err := c.base.Parse(reference)
	if err != nil || !slices.Contains([]string{"http", "https", "mailto"}, target.Scheme) {
		return ""
	}
	return strings.ReplaceAll(target.String(), " ", "%20")
}

func text(n *node) string {
	return strings.ReplaceAll(strings.ReplaceAll(html.UnescapeString(n.source), "\u00a0", " "), "\u200b", "")
}

// rawText keeps white space. Highlighters make each line a block, or end it with a br.
func rawText(n *node) string {
	var out strings.Builder
	// due means that a block has started or ended, and no line break has followed yet.
	due := false
	var add func(n *node, ownLines bool)
	add = func(n *node, ownLines bool) {
		due = due || ownLines
		switch n.tag {
		case "":
			if due && out.Len() > 0 && !strings.HasSuffix(out.String(), "\n") && !strings.HasPrefix(n.source, "\n") {
				out.WriteByte('\n')
			}
			out.WriteString(text(n))
			due = false
		case "br":
			out.WriteByte('\n')
		}
		for i, child := range n.children {
			// Such as one example in two languages.
			alternative := n.tag == "pre" && i > 0 && child.tag == "code" && n.children[i-1].tag == "code" && child.attribute("class") != ""
			add(child, isBlock(child.tag) || alternative)
		}
		due = due || ownLines
	}
	add(n, false)
	return out.String()
}

// language is what the class of a code block says.
func language(pre *node) string {
	code := cmp.Or(pre.find(func(n *node) bool { return n.tag == "code" }), pre)
	for class := range strings.FieldsSeq(code.attribute("class") + " " + pre.attribute("class")) {
		if kind, name, _ := strings.Cut(class, "-"); (kind == "language" || kind == "lang") && !strings.Contains(name, "`") {
			return name
		}
	}
	return ""
}
