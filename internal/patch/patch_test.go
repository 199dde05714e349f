package patch

import (
	"fmt"
	"strings"
	"testing"
)

func wrap(body string) string { return beginPatch + "\n" + body + "\n" + endPatch }

// outline spells what Parse returns in one line.
func outline(files []File, err error) string {
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, file := range files {
		words = append(words, string(file.Op[4])+":"+file.Path)
		if file.MoveTo != "" {
			words = append(words, ">"+file.MoveTo)
		}
		if file.Op == Add {
			words = append(words, fmt.Sprintf("%q", file.Content))
		}
		for _, hunk := range file.Hunks {
			word := "@" + strings.Join(hunk.Anchors, "@")
			for _, line := range hunk.Lines {
				word += "|" + string(line.Op) + line.Text
			}
			if hunk.AtEnd {
				word += "$"
			}
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

var parses = map[string]string{
	wrap("*** Add File: a b\n+x\n+\n\n+y\n\n*** Add File: empty\n*** Delete File: c"):            `A:a b "x\n\n\ny\n" A:empty "" D:c`,
	wrap("*** Add File: a\n+*** End Patch\n\\ No newline at end of file"):                        `A:a "*** End Patch"`,
	wrap("*** Update File: a\n*** Move to: b\n@@ class A\n@@  def f\n x\n-y\n+z\n@@\n+w"):        "U:a >b @class A@ def f| x|-y|+z @|+w",
	wrap("*** Update File: a\n-x\n\n\ty\n*** End of File\n\n*** Update File: b\n*** Move to: c"): "U:a @|-x| | \ty$ U:b >c",
	wrap("*** Update File: a\n@@ -1,2 +1,2 @@ f()\n-x\n@@ -9 +9 @@\n+y\n@@"):                     "U:a @f()|-x @|+y @",
	wrap("*** Update File: a\n *** Delete File: b\n+x"):                                          "U:a @| *** Delete File: b|+x",
	strings.ReplaceAll("\n "+wrap(" *** Update File: a \n-x")+" \n", "\n", "\r\n"):               "U:a @|-x",
	wrap("*** Update File: a\n--- a/a\n+++ b/a\n@@\n--- x\n+++ y\n@@\n-z\n" + endPatch):          "U:a @|--- x|+++ y @|-z",
	"```diff\n" + wrap("*** Delete File: a") + "\n```":                                           "D:a",
	"apply_patch <<'EOF'\n" + wrap("*** Delete File: a") + "\nEOF\n":                             "D:a",
}

func TestParse(t *testing.T) {
	for text, want := range parses {
		if got := outline(Parse(text)); got != want {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
	for text, want := range map[string]string{
		"":                                       "must start with",
		"--- a/x\n+++ b/x":                       "*** Update File: PATH",
		beginPatch:                               "must end with",
		beginPatch + "\n*** Add File: a\n+cut":   "must end with",
		wrap(""):                                 "names no file",
		wrap("@@\n-x"):                           `line 2 of the patch, "@@", is not a header`,
		wrap("*** Add File: a\n+x\ny"):           `line 4 of the patch, "y", must start with +`,
		wrap("*** Delete File: a\n-x"):           "takes no lines",
		wrap("*** Update File: a"):               "no lines for a",
		wrap("*** Update File: a\nx"):            "must start with a space",
		wrap("*** Update File: a\n*** Move to:"): "new path",
		wrap("*** Delete File: a") + "\n" + wrap("*** Delete File: b"): "between one",
	} {
		if got := outline(Parse(text)); !strings.Contains(got, want) {
			t.Errorf("%q: no %q in %q", text, want, got)
		}
	}
}

func TestFromCommand(t *testing.T) {
	text := wrap("*** Update File: a\n*** Move to: b\n-$x `y\n+(\\n\n*** Delete File: /c")
	const here, inSub = "U:a >b @|-$x `y|+(\\n D:/c", "U:s d/a >s d/b @|-$x `y|+(\\n D:/c"
	for form, want := range map[string]string{
		"apply_patch <<'EOF'\n%s\nEOF":                     here,
		"applypatch <<PATCH_END\n%s\nPATCH_END\n":          here,
		"apply_patch '%s'":                                 here,
		"cat <<\"E\" | apply_patch\n%s\nE":                 here,
		"apply_patch \"$(cat <<'E'\n%s\nE\n)\"":            here,
		"set -e\napply_patch <<'E'\n%s\nE\nmake":           here + " and more",
		"apply_patch <<'E' && cd x && make\n%s\nE":         here + " and more",
		"cd 's d' && apply_patch <<'E'\n%s\nE":             inSub,
		"cd 's d/e' && { cd .. && apply_patch '\n%s\n'\n}": inSub,

		"cat > apply.txt <<'E'\n%s\nE":  "a command",
		"./apply_patch <<'E'\n%s\nE":    "a command",
		"grep apply_patch <<'E'\n%s\nE": "a command",
		"make && apply_patch '%s'":      "a call of its own",
		"cd $D && apply_patch '%s'":     "a call of its own",
		"apply_patch '%s' > log":        "a call of its own",
		"apply_patch <<< '%s'":          "a call of its own",
		"apply_patch \"%s\"":            "the shell would change",
	} {
		got := "a command"
		if found, more, err := FromCommand(fmt.Sprintf(form, text)); err != nil {
			got = err.Error()
		} else if found != "" {
			got = outline(Parse(found)) + map[bool]string{true: " and more"}[more]
		}
		if !strings.Contains(got, want) || strings.HasSuffix(got, "more") && got != want {
			t.Errorf("%q: got %q, want %q", form, got, want)
		}
	}
}

// FuzzParse also checks that a directory changes nothing in a patch but its paths.
func FuzzParse(f *testing.F) {
	for text := range parses {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _, _ = FromCommand(text)
		files, err := Parse(text)
		if err != nil {
			return
		}
		for i := range files {
			files[i].Path, files[i].MoveTo = strings.TrimSpace(join("d", files[i].Path)), strings.TrimSpace(join("d", files[i].MoveTo))
		}
		if got, want := outline(Parse(under("d", text))), outline(files, nil); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
