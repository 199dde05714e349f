package prompt_test

import (
	"context"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/filetest"
	. "github.com/zettcode/zettcode/internal/testkit/plugintest"
	"github.com/zettcode/zettcode/plugins/internal/prompt"
	"github.com/zettcode/zettcode/plugins/internal/source"
)

func expand(t *testing.T, w *Fixture, text, line string) string {
	expander := prompt.Expander{Host: w.Host, Trusted: func(context.Context, prompt.Template) bool { return true }}
	template := prompt.Template{Keys: prompt.Keys{Names: source.List{"issue branch"}}, Text: text, Variables: source.Variables{"CLAUDE_PLUGIN_ROOT": "/a b"}}
	expanded, err := expander.Expand(t.Context(), template, line)
	filetest.Must(t, err)
	return expanded
}

func TestArgumentsFillTheirPlaceholders(t *testing.T) {
	w := New(t)
	for _, c := range [][3]string{
		{"Fix $ARGUMENTS.", `"a b" $1`, `Fix "a b" $1.`},
		{"$2 then $1, $3", `"a b" don't`, "don't then a b, $3"},
		{`@$1, @"$1", $1, @$2 and @$ARGUMENTS`, `"a b" c`, `@"a b", @"a b", a b, @c and @"a b" c`},
		{"$1 then $0", "a '修 复'", "修 复 then a"},
		{"$ARGUMENTS[1] and $1", "a b", "b and b"},
		{"$issue on [$branch] in $HOME", "7", "7 on [] in $HOME"},
		{`It costs $1.50, $0.10 or \$1`, "a", "It costs $1.50, $0.10 or $1\n\na"},
		{"${CLAUDE_PLUGIN_ROOT}/x ${OTHER} $ARGUMENTS", "${CLAUDE_PLUGIN_ROOT}", "/a b/x ${OTHER} ${CLAUDE_PLUGIN_ROOT}"},
		{"$ARGUMENTS", "!`echo ran`", "!`echo ran`"},
	} {
		Is(t, expand(t, w, c[0], c[1]), c[2])
	}
}

func TestInlineCommandsAreReplacedByTheirOutput(t *testing.T) {
	w := New(t)
	for _, c := range [][3]string{
		{"a: !`echo 1` b=!`echo 2`\n!`echo '$ARGUMENTS'; echo no >&2; exit 3`", "x", "a: 1 b=!`echo 2`\nx\nno\n[exit status 3]"},
		{"Top\n```!\necho \"${CLAUDE_PLUGIN_ROOT}\"\nprintf '<%s>' $ARGUMENTS\n```\nEnd", `"a b" c`, "Top\n/a b\n<a b><c>\nEnd"},
		{"!`echo x y | awk '{print $2 $0}'` $1", "a b", "yx y a"},
		{"!`printf '<%s>' $1 $2 \"$issue!\"`", "'a b'", "<a b><a b!>"},
		{"!`echo \"[$MODEL_KEY]\"`", "", "[]"},
	} {
		Is(t, expand(t, w, c[0], c[1]), c[2])
	}
}

func TestAnArgumentIsNeverCode(t *testing.T) {
	w := New(t)
	for _, line := range []string{"; touch ran", "$(touch ran)", "`touch ran`", `"; touch ran; "`, `'; touch ran; '`, "x\ntouch ran"} {
		Contains(t, expand(t, w, "!`echo $ARGUMENTS \"$ARGUMENTS\" '$ARGUMENTS' $1 \"$1\" '$issue'; ls`", line), "touch ran")
		Is(t, expand(t, w, "[ !`ls` ]", ""), "[  ]")
	}
}

func TestLongArgumentsDoNotFailACommandThatIgnoresThem(t *testing.T) {
	diff := strings.Repeat("+ a line\n", 200_000) + "end"
	if got := expand(t, New(t), "On !`echo main`: $ARGUMENTS", diff); got != "On main: "+diff {
		t.Errorf("got %.40q", got)
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("Fix $1 of $ARGUMENTS[2] !`echo '$issue'`\n```!\nls \\$0\n```", `"a b" 'c $2`)
	f.Fuzz(func(t *testing.T, text, line string) {
		line = strings.TrimSpace(line)
		expanded := func(text string) string {
			prompt, err := prompt.Expander{}.Expand(t.Context(), prompt.Template{Keys: prompt.Keys{Names: source.List{"issue"}}, Text: text}, line)
			filetest.Must(t, err)
			return prompt
		}
		// Arguments arrive whole, and are not searched for placeholders or commands.
		if got := expanded("<$ARGUMENTS>\n" + text); !strings.HasPrefix(got, "<"+line+">") {
			t.Errorf("the arguments became %q", got)
		}
		if got := expanded(text); !strings.ContainsAny(text, "$!") && got != strings.TrimSpace(strings.TrimSpace(text)+"\n\n"+line) {
			t.Errorf("plain text became %q", got)
		}
	})
}
