package htmltext

import (
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"
)

func convert(t testing.TB, page, fragment string, limit int) Page {
	return Convert(t.Context(), page, &url.URL{Scheme: "https", Host: "a.test", Path: "/docs/page", Fragment: fragment}, limit)
}

func TestMarkdown(t *testing.T) {
	const long = "Words that make up most of the page, by a long way."
	for _, c := range []struct{ name, page, want string }{
		{"title", "<title>A &amp; B</title><p>one\n two<p>three<br>four", "# A & B\n\none two\n\nthree\nfour"},
		{"own heading", "<title>Site</title><H1>Page<a href=#page>¶</a></h2>text", "# Page\n\ntext"},
		{"no text", "<script>if (a<b) '<p>x'</script><style>p{}</style><svg><title>icon</title><text>t</text></svg><!-- c -->a<script src=x />b", "ab"},
		{"marks", "a<b> bold </b><i></i><em>it</em> <del>old</del> 2<sup>n - 1</sup> <code>x`y</code>", "a **bold** *it* ~~old~~ 2^(n - 1) `` x`y ``"},
		{"missing end tag", "<b>one<p>two", "one\n\ntwo"},
		{"links", `<a class=x HREF = '../b c?x=1&copy=2&amp;y'>b</a> <a href="javascript:f()">f</a> <a href=#top>top</a> <a href=/e></a>`,
			"[b](https://a.test/b%20c?x=1&copy=2&y) f top"},
		{"base", `<base href="//b.test/x/"><img src=i.png alt=Plot><img src=j.png><img alt=d src="data:image/png;base64,AA">`, "![Plot](https://b.test/x/i.png)"},
		{"refresh", `<meta name=viewport content="width=1"><meta http-equiv=refresh content=30><meta http-equiv=Refresh content="0; URL='new?a=1&amp;b'">`,
			"[The page redirects here](https://a.test/docs/new?a=1&b)"},
		{"repeated link", "<a href=t>T</a> <a href=t>T</a>", "[T](https://a.test/docs/t) T"},
		{"card", "<a href=/c><h2>Card</h2><p>about</a>", "[Card about](https://a.test/c)"},
		{"code", "<pre><code class='hl language-go'>\nif a &lt; b {\n\n\n\t<a href=f>f</a>(\"```\")\n}\n</code></pre>", "````go\nif a < b {\n\n\n\tf(\"```\")\n}\n````"},
		{"lines as blocks", "<pre><div><span class=lineno>1</span>first line</div><div>second line<br></div><div>c</div></pre>", "```\nfirst line\nsecond line\nc\n```"},
		{"alternatives", "<pre><code class=cjs>a</code><code class=mjs>b</code></pre>", "```\na\nb\n```"},
		{"lists", "<ol start=9><li><p>a<ul><li>b<li>c</ul><li>d<pre>e\nf</pre></ol>end", "9. a\n\n   - b\n   - c\n10. d\n\n    ```\n    e\n    f\n    ```\n\nend"},
		{"list in a list", "<ul><li>a</li><ul><li>b</ul><li></li><li>c</ul>", "- a\n  - b\n- c"},
		{"quote", "a<blockquote><p>b<p>c</blockquote>d", "a\n\n> b\n>\n> c\n\nd"},
		{"table", "<table><caption>C</caption><thead><tr><th>a<th>b<th>c<tbody><tr><td rowspan=2>x|y<td colspan=2><p>1<p>2<tr><td><td><code>z</table>",
			"C\n\n| a | b | c |\n|---|---|---|\n| x\\|y | 1 2 | |\n| | | `z` |"},
		{"layout", "<table><tr><td>menu<td><h2>Title</h2>text</table>", "menu\n\n## Title\n\ntext"},
		{"main", "<p>outside<main><nav>n</nav><header>By us</header><aside>Note</aside><p hidden>h<p>" + long + "<button>Copy</button></main>", "By us\n\nNote\n\n" + long},
		{"no main", "<header>site</header><div id=sidebar>s</div><div role=navigation>n</div><p>" + long + "<footer>f</footer>", long},
		{"article", "<p>also<article>" + long + "</article>", long},
		{"only navigation", "<nav>" + long + "</nav>", long},
		{"tabs", "<p>" + long + "<div role=tabpanel hidden>yarn add</div><p style='display: none'>x", long + "\n\nyarn add"},
		{"deep", strings.Repeat("<div>", 10_000) + "deep<script>x</script>", "deep"},
	} {
		if got := convert(t, c.page, "", 1<<20); got.Markdown != c.want || got.Cut {
			t.Errorf("%s: got %q (cut: %v), want %q", c.name, got.Markdown, got.Cut, c.want)
		}
	}
}

func TestTheAnchorIsTheStartOfItsLine(t *testing.T) {
	const page = "<p>a<h2 id=b>B</h2><p>in <a name=c></a>line<ol><li>x<li id=d>D</ol><span id=e></span><h2>E</h2><div>f</div><div id=g>g</div><div>h</div>"
	for fragment, want := range map[string]string{"b": "## B", "c": "in line", "d": "2. D", "e": "## E", "g": "g", "none": "a"} {
		got := convert(t, page, fragment, 1<<20)
		if line, _, _ := strings.Cut(got.Markdown[got.Anchor:], "\n"); line != want {
			t.Errorf("#%s is at %q, want %q", fragment, line, want)
		}
	}
}

func TestPagesThatGrowAreCut(t *testing.T) {
	for name, page := range map[string]string{
		"indents": strings.Repeat("<blockquote>", 150) + "<pre>" + strings.Repeat("x\n", 10_000),
		"spans":   "<table><tr>" + strings.Repeat("<td colspan=99999999>", 10_000),
		"tokens":  strings.Repeat("</b>", maxTokens+1),
	} {
		if got := convert(t, page, "", 100_000); !got.Cut || len(got.Markdown) > 101_000 {
			t.Errorf("%s: %d bytes, cut: %v", name, len(got.Markdown), got.Cut)
		}
	}
}

func FuzzConvert(f *testing.F) {
	f.Add("<title>t</title><main><ol start=2><li id=a><blockquote><pre>a\n\nb</pre></ol><table><tr><td rowspan=2><a href='x&amp;'>b</a><td><img alt=a src=b/></table>")
	f.Add("<a\x00>")
	f.Fuzz(func(t *testing.T, page string) {
		got := convert(t, page, "a", 10_000)
		if got.Anchor > len(got.Markdown) || utf8.ValidString(page) && !utf8.ValidString(got.Markdown) {
			t.Errorf("%q gives %+v", page, got)
		}
	})
}
