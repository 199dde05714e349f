//go:build real

package tools

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/seedtest"
)

// codex returns a function that applies a patch with Codex's binary, which does so offline when its name is apply_patch.
func codex(t *testing.T) func(s scratch, args applyPatchArgs) error {
	found, _ := filepath.Glob(filepath.Join(os.Getenv("ZETTCODE_NODE_MODULES"), "@openai", "codex-*", "vendor", "*", "bin", "codex"))
	if len(found) == 0 {
		t.Fatal("ZETTCODE_NODE_MODULES has no @openai/codex")
	}
	home := t.TempDir()
	program := filepath.Join(home, "apply_patch")
	if err := os.Symlink(found[0], program); err != nil {
		t.Fatal(err)
	}
	return func(s scratch, args applyPatchArgs) error {
		command := exec.CommandContext(t.Context(), program, args.Input)
		command.Dir, command.Env = s.env.Workspace, []string{"HOME=" + home}
		return command.Run()
	}
}

// patchCase makes files, and a patch for them with the slips that models make.
type patchCase struct {
	*rand.Rand
	files, parts []string
	// spoilt means that the patch must fail.
	spoilt bool
}

func (c *patchCase) oneIn(n int) bool { return c.IntN(n) == 0 }

// lines are mostly unique, with the repeats that code has.
func (c *patchCase) lines() (lines []string) {
	for n := range 1 + c.IntN(40) {
		line := strings.Repeat("    ", c.IntN(3)) + fmt.Sprintf([]string{"x%d = 1", "def f%d():", "say(“%d” – ok)", "+%d", "@@ %d", "é%d  "}[c.IntN(6)], n)
		if c.oneIn(4) {
			line = []string{"", "}", "    return"}[c.IntN(3)]
		}
		lines = append(lines, line)
	}
	return lines
}

func (c *patchCase) hunks(lines []string) string {
	var parts []string
	for at := 0; at < len(lines) && (len(parts) == 0 || !c.oneIn(4)); {
		start := at + c.IntN(len(lines)-at)
		end := min(start+1+c.IntN(6), len(lines))
		header := "@@"
		if anchor := at + c.IntN(start-at+1); anchor < start && strings.Contains(lines[anchor], "def") {
			header += " " + strings.TrimSpace(lines[anchor])
		}
		parts = append(parts, header)
		added := c.IntN(end - start)
		for i, line := range lines[start:end] {
			switch {
			case c.oneIn(150):
				c.spoilt, line = true, "not in the file"
			case c.oneIn(3) && line != "":
				line += " "
			}
			if c.oneIn(2) {
				line = strings.NewReplacer("“", `"`, "”", `"`, "–", "-").Replace(line)
			}
			parts = append(parts, []string{" ", " ", "-"}[c.IntN(3)]+line)
			if i == added {
				parts = append(parts, fmt.Sprintf("+  new %d", c.Int()))
			}
		}
		if at = end; end == len(lines) && c.oneIn(2) {
			parts = append(parts, "*** End of File")
		}
	}
	return strings.Join(parts, "\n")
}

func newPatchCase(seed uint64) *patchCase {
	c := &patchCase{Rand: rand.New(rand.NewPCG(seed, 0))}
	for i := range 1 + c.IntN(4) {
		name, lines := fmt.Sprintf("dir %d/f%d", c.IntN(2), i), c.lines()
		if c.oneIn(6) {
			c.parts = append(c.parts, "*** Add File: new/"+name+"\n+"+strings.Join(lines, "\n+"))
			continue
		}
		ending := []string{"\n", "\n", "\r\n"}[c.IntN(3)]
		c.files = append(c.files, name, strings.Join(lines, ending)+ending)
		switch {
		case c.oneIn(8):
			c.parts = append(c.parts, "*** Delete File: "+name)
		case c.oneIn(5):
			c.parts = append(c.parts, updating(name, "*** Move to: moved/"+name+"\n"+c.hunks(lines)))
		default:
			c.parts = append(c.parts, updating(name, c.hunks(lines)))
		}
	}
	return c
}

func TestRealCodexAgreesOnGeneratedPatches(t *testing.T) {
	const cases = 200
	theirs := codex(t)
	counts := map[string]int{}
	first := seedtest.Seed(t)
	for seed := first; seed < first+cases; seed++ {
		c := newPatchCase(seed)
		us, them, args := newScratch(t, c.files...), newScratch(t, c.files...), patching(c.parts...)
		before := us.tree()
		result, err := us.callIn(t.Context(), ApplyPatch(), args), theirs(them, args)
		want, outcome := them.tree(), "same files"
		switch {
		case result.IsError && err != nil:
			want, outcome = before, "both refuse" // Codex keeps what it has written by then.
		case result.IsError && strings.Contains(result.Text, "and again at line"):
			want, outcome = before, "ambiguous"
		case result.IsError || err != nil || c.spoilt:
			t.Errorf("seed %d: Codex says %v, and we say %s", seed, err, result.Text)
		}
		counts[outcome]++
		if us.stays(want); t.Failed() {
			t.Fatalf("seed %d: %q\n%s", seed, c.files, args.Input)
		}
	}
	t.Log(counts)
	if counts["same files"] < cases*3/4 || counts["both refuse"] == 0 {
		t.Error("the cases compare too little")
	}
}

func TestRealCodexDiffersWhereTheManualSays(t *testing.T) {
	const refused = "refused"
	theirs := codex(t)
	for name, c := range map[string]struct{ before, patch, ours, theirs string }{
		"an ambiguous first hunk":  {"x\nx\n", updating("f", "-x\n+y"), refused, "y\nx\n"},
		"adding over unseen text":  {"x\n", "*** Add File: f\n+y", refused, "y\n"},
		"no final newline":         {"a\nb", updating("f", "-a\n+x"), "x\nb", "x\nb\n"},
		"another indentation":      {"\ta\n", updating("f", "-    a\n+    b"), "\tb\n", "    b\n"},
		"only additions at anchor": {"a\nb\n", updating("f", "@@ a\n+x"), "a\nx\nb\n", "a\nb\nx\n"},
		"stacked anchors":          {"a\nb\nc\n", updating("f", "@@ a\n@@ b\n-c"), "a\nb\n", refused},
		"hunks out of order":       {"a\nb\nc\n", updating("f", "-c\n@@\n-a"), "b\n", refused},
		"Latin-1":                  {"\xe9\na\n", updating("f", "-a"), "\xe9\n", refused},
	} {
		us, them := newScratch(t, "f", c.before), newScratch(t, "f", c.before)
		outcome := func(s scratch, failed bool) string {
			if text, _ := os.ReadFile(s.path("f")); !failed {
				return string(text)
			}
			return refused
		}
		got := [2]string{outcome(us, us.callIn(t.Context(), ApplyPatch(), patching(c.patch)).IsError), outcome(them, theirs(them, patching(c.patch)) != nil)}
		if want := [2]string{c.ours, c.theirs}; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
