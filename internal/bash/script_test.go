package bash

import (
	"fmt"
	"strings"
	"testing"
)

// outline writes each command with its directories, then each redirection. A dynamic word ends in "…".
func outline(script Script) string {
	word := func(w Word) string {
		if w.Dynamic {
			return w.Text + "…"
		}
		return w.Text
	}
	var parts []string
	for _, command := range script.Commands {
		var words []string
		for _, assign := range command.Assigns {
			words = append(words, assign.Name+"="+word(assign.Value))
		}
		for _, w := range command.Words {
			words = append(words, word(w))
		}
		parts = append(parts, fmt.Sprintf("%s %v", strings.Join(words, "|"), command.Dirs))
	}
	for _, redirect := range script.Redirects {
		parts = append(parts, fmt.Sprint(map[bool]string{true: ">", false: "<"}[redirect.Writes], word(redirect.Target)))
	}
	return strings.Join(parts, "; ")
}

func TestEveryPartOfAScriptIsFound(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	t.Setenv("CDPATH", "")
	for text, want := range map[string]string{
		`a "b c" 'd'e\ f "\$x\n" ~/g h~`:                 `a|b c|de f|$x\n|/home/u/g|h~ [.]`,
		"X=1 a $(b `c`) <(d) x$y {p,q} {}":               "c [.]; b|… [.]; d [.]; X=1|a|…|…|x…|…|{} [.]",
		"a > $(b) 2>&1 < in >> /dev/null &> o":           "b [.]; a [.]; >…; <in; >o",
		"cat <<E\n$(a)\nE\ncat <<'E'\n$(b)\nE":           "a [.]; cat [.]; cat [.]",
		"cd s && a; b":                                   "cd|s [.]; a [s]; b [. s]",
		"cd /p/q && cd r && a || b":                      "cd|/p/q [.]; cd|r [/p/q]; a [/p/q/r]; b [. /p/q /p/q/r]",
		"(cd s; a); cd t | b; c":                         "cd|s [.]; a [. s]; cd|t [.]; b [.]; c [.]",
		`a $HOME/b "${HOME}" ${#HOME} ${HOME%u} s/{p,q}`: "a|/home/u/b|/home/u|…|…|s/… [.]",
		"cd s && cd .. && a && cd .. && b":               "cd|s [.]; cd|.. [s]; a [.]; cd|.. [.]; b []",
		"cd $x && a":                                     "cd|… [.]; a []",
		"for f in *; do a; cd s; done; b":                "f=…|f=* []; a []; cd|s []; b []",
		"if a; then b; fi; f() { c; }; export Y=2":       "a [.]; b [.]; c [.]; Y=2 [.]",
		"a \\\n b": "a|b [.]",
	} {
		if got := outline(Parse(text)); got != want {
			t.Errorf("%q:\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestWhatCanHideACommandIsNotUnderstood(t *testing.T) {
	for _, text := range []string{
		"a $((x))", "a ${!x}", "a ${x@P}", "a ${x[$y]}", "a ${x:y}", "[[ x -eq 1 ]]", "let x", "declare -i x", "export -n x", "x[y]=1", "a {x}>f", "coproc a", "a ${x:=y}",
		"a 'b", "a # \\\nb", "a\rb", strings.Repeat("$(", 100_000),
	} {
		if script := Parse(text); script.Parsed && !script.Opaque || script.Plain {
			t.Errorf("%.40q is taken as understood", text)
		}
	}
}

func TestSedIsKnownOnlyWhereItChangesText(t *testing.T) {
	for text, want := range map[string]string{
		`sed -i '' 's|a\|b|c|g; /x/d' f g`: "[f g] true", `sed -n -e 1,3p -e '$p' f`: "[f] true", `sed 's/[a-z]*/x/2' f`: "[f] true", `sed '/a/{s/b/c/;p}' f`: "[f] true",
		`sed s/a/b/e f`: "[f] false", `sed 's/a/b/w out' f`: "[f] false", `sed '1e id' f`: "[f] false", `sed -f script f`: "[script f] false",
		`sed 's/[/]/x/e;#/' f`: "[f] false", `sed 's/[]/]/g/e' f`: "[f] false", `sed "$x" f`: "[ f] false", `sed 's/a/b' f`: "[f] false",
	} {
		operands, known := Parse(text).Commands[0].Operands()
		var files []string
		for _, operand := range operands {
			files = append(files, operand.Text)
		}
		if got := fmt.Sprint(files, known); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"cd a && rm -r b/* | tee c > d", `sh -c 'git -C x reset --hard'`, "for f in $(a); do sed -i s/x/y/ $f; done", "cat <<E\n`a`\nE", "cp -t", "git -c", `x=a; export x y=$x; rm "$x"/{b,$y}{,1..3} > $x`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if quoted := Parse("echo " + Quote(text)); quoted.Parsed && (len(quoted.Commands) != 1 || len(quoted.Redirects) > 0 || quoted.Commands[0].Words[1] != Word{Text: text}) {
			t.Errorf("quoted, it reads %s", outline(quoted))
		}
		script := Parse(text)
		for _, command := range append(Guess(text).Commands, script.Commands...) {
			readings, _ := command.Readings()
			for _, reading := range append(readings, command) {
				reading.Operands()
				reading.DangerousOptions()
				reading.Outputs()
			}
		}
		// No plain script hides the command that follows it from the rules.
		if longer := Parse(text + "\nnext"); script.Plain && longer.Parsed && !strings.HasSuffix(text, `\`) &&
			(len(longer.Commands) != len(script.Commands)+1 || longer.Commands[len(script.Commands)].Program() != "next") {
			t.Errorf("with another line, it reads %s", outline(longer))
		}
	})
}
