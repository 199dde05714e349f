package secrets

import (
	"fmt"

	"github.com/zettcode/zettcode/internal/plain"
)

// CutMargin is longer than any secret. A line is kept this far past a cut until its secrets are masked.
const CutMargin = 8 << 10

// Excerpt returns about size bytes of a line around position at, masked, and marked where it is cut.
func (s *Set) Excerpt(line string, at, size int) string {
	if len(line) <= size {
		return s.Clean(line)
	}
	at = min(at, len(line))
	from := max(at-size-CutMargin, 0)
	text := s.Clean(line[from:min(at+size+CutMargin, len(line))])
	start := max(min(len(s.Clean(line[from:at]))-size/4, len(text)-size), 0)
	shown := plain.Head(plain.Tail(text, len(text)-start), size)
	if start > 0 {
		shown = "…" + shown
	}
	return fmt.Sprintf("%s… [line cut: %d bytes in all]", shown, len(line))
}
