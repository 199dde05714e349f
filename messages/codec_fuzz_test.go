package messages

import (
	"bytes"
	"testing"
)

// What can be read can be written, and is stable from then on.
func FuzzUnmarshalEvent(f *testing.F) {
	for _, zero := range EventTypes() {
		line, _ := MarshalEvent(zero)
		f.Add(line)
	}
	f.Add([]byte(`{"type":"replied","message":{"role":"assistant","parts":[{"kind":"call","call":{"arguments":{"a":1}}},{"kind":"image"}]}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		event, err := UnmarshalEvent(line)
		if err != nil {
			return
		}
		written, err := MarshalEvent(event)
		if err == nil {
			event, err = UnmarshalEvent(written)
		}
		if err != nil {
			t.Fatal(err)
		}
		if again, err := MarshalEvent(event); !bytes.Equal(written, again) {
			t.Errorf("%s became %s, %v", written, again, err)
		}
	})
}
