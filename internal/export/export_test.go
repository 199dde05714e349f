package export

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/renderer/html"
	xhtml "golang.org/x/net/html"

	"github.com/zettcode/zettcode/messages"
)

// conversation has the text in every place that a user, a model or a tool can fill.
func conversation(text string) (messages.SessionInfo, []*messages.Message) {
	call := &messages.ToolCall{ID: "1", Action: messages.Action{Done: "Ran", Subject: text}}
	edit := &messages.ToolCall{ID: "2", Action: messages.Action{Done: "Edited"}}
	diff := edit.Failure("")
	diff.Result.Display = messages.Display{Diff: "+" + text, Summary: text}
	aside := messages.User(messages.Text("an aside"))
	aside.Aside = true
	reply := &messages.Message{Role: messages.RoleAssistant, Parts: []messages.Part{
		{Kind: messages.PartReasoning, Text: text}, messages.Text(text), {Kind: messages.PartCall, Call: call}, {Kind: messages.PartCall, Call: edit},
	}}
	last := &messages.Message{Role: messages.RoleAssistant, Parts: []messages.Part{messages.Text(text)}}
	return messages.SessionInfo{Title: text, Workspace: text}, []*messages.Message{messages.User(messages.Text(text)), reply, diff, call.Failure(text), aside, last, last}
}

func FuzzMarkupStaysText(f *testing.F) {
	for _, text := range []string{
		"<script>alert(1)</script>", "a <iframe src=x> `<b>`", "```\n<script>", "</pre></title><script>", "[a](javascript:alert(1))",
		"````\n```\n<script>", "- a\n\n    <script>", "\n\n```html\n<script>\n```\n", `"><p onclick=a>`, "  ```\n<script>\n  ```\n- a", "``\n<script ``0",
		"![a](https://example.com/a.png)", `\![a](b)`, "```\"><script>\nx\n```", "|a|\n|-|\n|`b|<script>`|",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		session, history := conversation(text)
		for _, format := range []Format{HTML, Markdown} {
			var out, page bytes.Buffer
			if err := Write(&out, format, session, history, messages.Usage{}); err != nil || strings.Contains(out.String(), "an aside") {
				t.Fatal(err, out.String())
			}
			if format == HTML {
				page = out
			} else if err := goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe())).Convert(out.Bytes(), &page); err != nil {
				t.Fatal(err)
			}
			for tokens := xhtml.NewTokenizer(&page); tokens.Next() != xhtml.ErrorToken; {
				token := tokens.Token()
				active := token.Type == xhtml.StartTagToken && (token.Data == "script" || token.Data == "iframe" || format == Markdown && token.Data == "img")
				for _, attribute := range token.Attr {
					active = active || strings.HasPrefix(attribute.Key, "on") || format == HTML && attribute.Key == "href" && strings.HasPrefix(attribute.Val, "javascript:")
				}
				if active {
					t.Fatalf("%s: %q gave %v in\n%s", format, text, token, out.String())
				}
			}
		}
	})
}

func TestMarkupIsShownAndCodeIsKept(t *testing.T) {
	session, history := conversation("**bold** <b> `a<b`")
	for format, want := range map[Format]string{HTML: "<strong>bold</strong> &lt;b&gt; <code>a&lt;b</code>", Markdown: "\n**bold** &lt;b> `a<b`\n"} {
		var out strings.Builder
		if err := Write(&out, format, session, history, messages.Usage{}); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("%s: %v\n%s", format, err, out.String())
		}
	}
}

func TestPageHasColouredCodeWholeTablesAndEachModelsUsage(t *testing.T) {
	reply := func(origin, text string, aside bool) *messages.Message {
		return &messages.Message{
			Role: messages.RoleAssistant, Origin: origin, Aside: aside, Choice: &messages.ModelChoice{Model: "big"}, Parts: []messages.Part{messages.Text(text)},
			Usage: &messages.Usage{InputTokens: 1200, CacheReadTokens: 400, OutputTokens: 30, Cost: 0.25},
		}
	}
	var out strings.Builder
	err := Write(&out, HTML, messages.SessionInfo{}, []*messages.Message{
		reply("chat:big@1", "```go\n\treturn \"<b>\"\n```", false), reply("chat:<small>@1", "|a|b|\n|-|-|\n|`x|y`|z|", false), reply("", "", false), reply("", "", true),
	}, messages.Usage{InputTokens: 9000, OutputTokens: 500, Cost: 2})
	for _, want := range []string{
		"\t<span class=\"keyword\">return </span><span class=\"string\">&#34;&lt;b&gt;&#34;</span>\n</code>", "<td><code>x|y</code></td>\n<td>z</td>",
		"<p>big · 2.4k tokens in, 800 of them cached · 60 out · $0.50</p>", "<p>&lt;small&gt; · 1.2k tokens in", "subagents included · 9.0k tokens in",
	} {
		if err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("%v: want %q in\n%s", err, want, out.String())
		}
	}
}

func TestPageLosesNoCharacterOfANumberOrAPath(t *testing.T) {
	const prose = `2~3 or 5~8, 2*3*4, __init__.py, C:\Users\_me and handlers[0](event)`
	var out strings.Builder
	err := Write(&out, HTML, messages.SessionInfo{}, []*messages.Message{
		{Role: messages.RoleAssistant, Parts: []messages.Part{messages.Text(prose + "\n~~gone~~\n\n3. a\n7. b<br>c\n\n![plot](out/a.png)")}},
	}, messages.Usage{})
	for _, want := range []string{prose + "<br>\n<del>gone</del>", `<li value="7">b<br>c</li>`, "<p>plot (out/a.png)</p>"} {
		if err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("%v: want %q in\n%s", err, want, out.String())
		}
	}
}

func TestACallThatWasDeniedIsNotSaidToHaveRun(t *testing.T) {
	call := &messages.ToolCall{ID: "1", Action: messages.Action{Doing: "Running", Done: "Ran", Subject: "rm a"}}
	if got := callFold(call, call.Failure("Denied.")).heading; got != "Run rm a · failed" {
		t.Error(got)
	}
}

func TestMarkdownLosesNothingOfACall(t *testing.T) {
	call := &messages.ToolCall{ID: "1", Action: messages.Action{Done: "Read", Subject: `pkg/__init__.py *a* C:\.b`}}
	result := call.Failure("a picture")
	result.Result.IsError, result.Parts = false, append(result.Parts, messages.Part{Kind: messages.PartImage, Image: &messages.Image{MediaType: "image/png"}})
	reply := &messages.Message{Role: messages.RoleAssistant, Parts: []messages.Part{messages.Text("a\r```"), {Kind: messages.PartCall, Call: call}}}
	var out, page bytes.Buffer
	err := errors.Join(Write(&out, Markdown, messages.SessionInfo{Title: "a_b && c"}, []*messages.Message{reply, result}, messages.Usage{}), goldmark.Convert(out.Bytes(), &page))
	for _, want := range []string{"# a_b && c\n", "<p>● Read " + call.Action.Subject + "</p>", `<img src="data:image/png`} {
		if both := out.String() + page.String(); err != nil || !strings.Contains(both, want) {
			t.Errorf("%v: want %q in\n%s", err, want, both)
		}
	}
}
