package textfile

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/plain"
)

// A file is written back as it was, and is read by the line as it is read whole.
func FuzzRead(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\r\x00\n\x00b\x00"), 1)
	f.Add([]byte("\uFEFFa\r\n\xe9\n\nb"), 2)
	f.Fuzz(func(t *testing.T, data []byte, skipped int) {
		stored := EncodingOf(data)
		text, err := stored.Decode(data)
		if err != nil {
			return
		}
		if !bytes.Equal(stored.Encode(text), data) {
			t.Errorf("it comes back as %q", stored.Encode(text))
		}
		lines, err := NewLineReader("f", bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		lines.Skip(skipped)
		for _, want := range slices.Collect(strings.Lines(plain.WithLF(text)))[lines.Count:] {
			if got, _ := lines.Next(len(text)); got != strings.TrimSuffix(want, "\n") {
				t.Fatalf("line %d is %q, want %q", lines.Count, got, want)
			}
		}
		if lines.More() {
			t.Error("there are more lines")
		}
	})
}
