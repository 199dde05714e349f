package secrets

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestASecretThatHoldsAnotherIsHiddenWhole(t *testing.T) {
	set := New("made-up-key-0001", "ollama")
	set.Add("made-up-key-0001-and-its-tail")
	got := set.Clean("ollama made-up-key-0001-and-its-tail made-up-key-0001 \xff")
	if want := "ollama " + Marker + " " + Marker + " \uFFFD"; got != want {
		t.Errorf("got %q", got)
	}
	if set.Longest() != 29 || !set.FoundIn("a made-up-key-0001") || set.FoundIn("ollama") {
		t.Errorf("the longest has %d bytes", set.Longest())
	}
}

func TestASetOnlyGrowsAndNeverPrintsItsValues(t *testing.T) {
	set := New("made-up-key-0001")
	set.Withhold("B", "A")
	set.Withhold("A")
	if got := set.Withheld(); !slices.Equal(got, []string{"A", "B"}) {
		t.Errorf("withheld: %v", got)
	}
	if printed := fmt.Sprintf("%v %+v %#v", set, set, set); strings.Contains(printed, "made-up") {
		t.Error(printed)
	}
	var empty *Set
	if empty.Redact("text") != "text" || empty.Withheld() != nil || empty.Longest() != 0 {
		t.Error("a nil set is not empty")
	}
}

func TestAChildProcessIsKeptOnlyFromKeys(t *testing.T) {
	set := New("made-up-key-0001")
	set.AddDotenv("A_TOKEN=made-up-0123\nB_TOKEN=Bearer made-up-key-0001")
	const usable = "made-up-0123 x://a:b;ls;c@d Bearer "
	if got := set.RedactKeys(usable + "made-up-key-0001"); got != usable+Marker || set.HoldsKey(usable) || !set.HoldsKey("Bearer made-up-key-0001") {
		t.Error(got)
	}
}
