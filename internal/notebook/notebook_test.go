package notebook

import (
	"maps"
	"regexp"
	"strings"
	"testing"
)

const (
	title = `{
   "cell_type": "markdown",
   "id": "a",
   "metadata": {"tags": ["x"]},
   "source": "# Caf\u00e9"
  }`
	plot = `{
   "cell_type": "code",
   "execution_count": 7,
   "id": "b",
   "metadata": {},
   "outputs": [
    {"output_type": "stream", "text": ["1\n"]},
    {"output_type": "display_data", "data": {"image/png": "iVBOR", "text/plain": ["<Figure>"]}},
    {"output_type": "error", "traceback": ["\u001b[31mBoom\u001b[0m"]}
   ],
   "source": [
    "x = 1\n",
    "plot(x)"
   ]
  }`
	added = `{
   "cell_type": "code",
   "execution_count": null,
   "id": "new",
   "metadata": {},
   "outputs": [],
   "source": [
    "y = \"<é>\""
   ]
  }`
	titleText, plotText = "# %% [cell 1: markdown]\n# Café\n", "# %% [cell 2: code]\nx = 1\nplot(x)\n"
)

func file(cells ...string) string {
	return strings.Replace(Empty, "[]", "[\n  "+strings.Join(cells, ",\n  ")+"\n ]", 1)
}

func TestTextAndOutputs(t *testing.T) {
	n := Parse(file(title, plot))
	if got := n.Text(); got != titleText+plotText {
		t.Error(got)
	}
	if got := n.Outputs(); !maps.Equal(got, map[int]string{5: "1\n[image/png] <Figure>\nBoom"}) {
		t.Error(got)
	}
	for _, other := range []string{"", "{}", file(title)[1:], file(`{"cell_type":"code"}`), file(`{"cell_type":"code","source":"# %% [cell 1: raw]"}`)} {
		if Parse(other) != nil {
			t.Errorf("taken for a notebook: %s", other)
		}
	}
}

func TestOnlyWhatChangesIsWritten(t *testing.T) {
	const addedSource = "y = \"<é>\"\n"
	for text, want := range map[string]string{
		titleText + plotText: file(title, plot),
		titleText + strings.Replace(plotText, "x = 1", "x = 2", 1): file(title, strings.Replace(plot, "x = 1", "x = 2", 1)),
		"# %% [cell 1: markdown]\nnew\n" + plotText:                file(strings.Replace(title, `# Caf\u00e9`, "new", 1), plot),
		plotText:             file(plot),
		plotText + titleText: file(plot, title),
		NewHeader + "\n" + addedSource + titleText + plotText:                                      file(added, title, plot),
		titleText + "# %% [cell 2: code]\n" + addedSource + strings.Replace(plotText, "2", "3", 1): file(title, added, plot),
		"# %% [cell 1: code]\n" + addedSource:                                                      file(added),
		"":                                                                                         Empty,
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			got, err := Parse(strings.ReplaceAll(file(title, plot), "\n", newline)).With(text)
			if got = regexp.MustCompile(`"id": "\w{8}"`).ReplaceAllString(got, `"id": "new"`); err != nil || got != strings.ReplaceAll(want, "\n", newline) {
				t.Errorf("%s gave %v:\n%s", text, err, got)
			}
		}
	}
	for _, text := range []string{"x\n" + plotText, "# %% [cell: python]\n", "# %% [cell 2: code]x = 1\n"} {
		if _, err := Parse(Empty).With(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func FuzzWith(f *testing.F) {
	f.Add(file(title, plot), plotText+NewHeader+"\n\n\n")
	f.Add(` {"nbformat":4,"cells":[ {"source":["\n"],"cell_type":"raw"} , {"source":null,"cell_type":"code"}]}`, titleText+plotText)
	f.Fuzz(func(t *testing.T, json, text string) {
		n := Parse(json)
		if n == nil {
			return
		}
		n.Outputs()
		if same, err := n.With(n.Text()); same != json {
			t.Fatalf("its own text gave %v:\n%s", err, same)
		}
		if changed, err := n.With(text); err == nil && Parse(changed) == nil {
			t.Fatalf("not a notebook:\n%s", changed)
		}
	})
}
