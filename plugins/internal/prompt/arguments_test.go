package prompt

import (
	"strings"
	"testing"
)

func FuzzAScriptHoldsNoArgument(f *testing.F) {
	f.Add(`echo $1 "$2" '$ARGUMENTS' \$3 $ARGUMENTS[99999999999999999999]`, `a "b c" $(d)`)
	f.Fuzz(func(t *testing.T, command, line string) {
		given := newArguments(Template{}, line)
		// Only the number of words may change the script.
		harmless := newArguments(Template{}, strings.Repeat("x ", len(given.words)))
		if got, want := given.inCommand(command), harmless.inCommand(command); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		for _, word := range given.words {
			if !strings.Contains(line, word) {
				t.Errorf("%q is not in the line", word)
			}
		}
	})
}
