package tools

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/notebook"
	"github.com/zettcode/zettcode/internal/plain"
)

func notebookWithPlots(count int) string {
	var cells []string
	for i := range count {
		cells = append(cells, fmt.Sprintf(`{"cell_type":"code","execution_count":1,"metadata":{},"outputs":[{"output_type":"display_data","data":{"image/png":%q}}],`+
			`"source":["x = \"%d\"\n","plot(x)"]}`, strings.Repeat("iVBOR", 20_000), i+1))
	}
	return `{"cells":[` + strings.Join(cells, ",") + `],"metadata":{},"nbformat":4,"nbformat_minor":4}`
}

func TestANotebookIsReadSearchedAndEditedAsCells(t *testing.T) {
	stored := notebookWithPlots(20)
	s := newScratch(t, "n.ipynb", stored)
	if text := s.succeeds(ReadFile(), pathArgs{"n.ipynb"}, "4\t# %% [cell 2: code]\n5\tx = \"2\"\n6\tplot(x)\n> [image/png]", "A notebook").Text; len(text) > 2000 {
		t.Errorf("%d bytes", len(text))
	}
	s.succeeds(ReadFile(), readFileArgs{"n.ipynb", -2, 0}, "59\tx = \"20\"\n60\t")
	s.gives(Grep(), grepArgs{Pattern: `"7"`}, "n.ipynb\n20:x = \"7\"\n")
	s.succeeds(Grep(), grepArgs{Pattern: "iVBOR"}, "No matches", "without their outputs and metadata: n.ipynb")

	s.succeeds(EditFile(), replacing("n.ipynb", `x = "7"`, "y = 7\nx = y"), "line 20")
	s.holds("n.ipynb", strings.Replace(stored, `"x = \"7\"\n"`, `"y = 7\n","x = y\n"`, 1))
	s.fails(EditFile(), replacing("n.ipynb", "# %% [cell 1: code]\n", ""), "nothing was written: each cell")
	s.succeeds(WriteFile(), writeFileArgs{Path: "n.ipynb", Content: notebook.Empty})
	s.holds("n.ipynb", notebook.Empty)
	s.succeeds(ReadFile(), pathArgs{"n.ipynb"}, "no cells")
}

func TestANotebookIsMadeFromCells(t *testing.T) {
	s := newScratch(t, "broken.ipynb", "{\n<<<<<<< HEAD\n")
	s.succeeds(WriteFile(), writeFileArgs{Path: "new.ipynb", Content: notebook.NewHeader + "\nx = 1\n"})
	stored, err := os.ReadFile(s.path("new.ipynb"))
	if s.must(err); notebook.Parse(string(stored)) == nil {
		t.Errorf("not a notebook: %s", stored)
	}
	s.gives(ReadFile(), pathArgs{"broken.ipynb"}, "1\t{\n2\t<<<<<<< HEAD\n")
	s.succeeds(EditFile(), replacing("broken.ipynb", "<<<<<<< HEAD", "x"))
	s.holds("broken.ipynb", "{\nx\n")
}

func TestASlipLeavesANotebookWhole(t *testing.T) {
	const stored = `{"nbformat":4,"cells":[{"cell_type":"code","source":"{\"a\": 1}","outputs":[{"output_type":"stream","text":"  hello\n"}]}]}`
	s := newScratch(t, "n.ipynb", stored)
	s.succeeds(ReadFile(), pathArgs{"n.ipynb"}, ">   hello")
	s.fails(EditFile(), replacing("n.ipynb", "# %% [cell 1: code]\n", ""), "each cell")
	s.fails(WriteFile(), writeFileArgs{Path: "n.ipynb", Content: stored[:30]}, "valid JSON")
	s.fails(WriteFile(), writeFileArgs{Path: "n.ipynb", Content: "# %% [cell 1: code]\nx\n>   hello\n"}, "cell 1 has its output in its source")
	s.holds("n.ipynb", stored)
}

func TestLongOutputsOfCellsAreCutAndPaged(t *testing.T) {
	cell := `{"cell_type":"code","source":"x","outputs":[{"output_type":"stream","text":"` + strings.Repeat(`y\n`, 500) + madeUpKey + `"}]}`
	s := newScratch(t, "n.ipynb", `{"nbformat":4,"cells":[`+strings.Repeat(cell+",", 199)+cell+"]}")
	if text := s.succeeds(ReadFile(), pathArgs{"n.ipynb"}, "461 lines cut", "of 400. Read on").Text; plain.ContainsOneOf(text, "cut here", "sk-") {
		t.Error("the page passed the general bound, or shows the key")
	}
}

func TestAPDFIsRefusedAndAnOldEncodingIsNamed(t *testing.T) {
	s := newScratch(t, "doc", "%PDF-1.4\n1 0 obj\n", "latin", "caf\xe9 cr\xe8me\n", "gbk", "\xd6\xd0\xce\xc4\n")
	s.fails(ReadFile(), pathArgs{"doc"}, "doc is a PDF", "pdftotext")
	s.fails(EditFile(), replacing("doc", "obj", "x"), "binary")
	s.succeeds(Grep(), grepArgs{Pattern: "obj"}, "Binary, not searched: doc")
	s.succeeds(ReadFile(), pathArgs{"latin"}, "1\tcaf\uFFFD cr\uFFFDme\n[The file is not UTF-8 (probably Latin-1")
	s.succeeds(ReadFile(), pathArgs{"gbk"}, "perhaps GBK")
}
