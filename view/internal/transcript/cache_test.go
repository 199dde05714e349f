package transcript

import "testing"

func TestAnUnchangedEntryIsLaidOutOnce(t *testing.T) {
	tr := of(said("hello"))
	tr.View(80, 20)
	first := &tr.slots[0].cache[0][0]
	tr.View(80, 20)
	if first != &tr.slots[0].cache[0][0] {
		t.Error("it was laid out again")
	}
}
