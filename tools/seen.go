package tools

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sync"

	"github.com/zettcode/zettcode/messages"
)

// Seen is the file content that a session has read in full or written. Its zero value is ready,
// and it is safe for concurrent use. A nil Seen remembers nothing.
type Seen struct {
	mu    sync.Mutex
	whole map[messages.FileStamp]bool
	// parts are the lines shown so far of content that takes several reads.
	parts map[messages.FileStamp][]span
}

// span is the half-open range from start to end.
type span struct{ start, end int }

// Add records content as seen.
func (s *Seen) Add(stamps ...messages.FileStamp) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stamp := range stamps {
		s.add(stamp)
	}
}

func (s *Seen) add(stamp messages.FileStamp) {
	if s.whole == nil {
		s.whole = map[messages.FileStamp]bool{}
	}
	s.whole[stamp] = true
	delete(s.parts, stamp)
}

// record is Add for a tool, which returns the stamp in its result.
func (s *Seen) record(stamp messages.FileStamp) []messages.FileStamp {
	s.Add(stamp)
	return []messages.FileStamp{stamp}
}

// knows reports whether all of the content was seen. If not, it also returns the first line that was not.
func (s *Seen) knows(stamp messages.FileStamp) (all bool, unseen int) {
	if s == nil {
		return false, 1
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.whole[stamp], firstGap(s.parts[stamp])
}

// show records that lines of the content were shown, and returns the first line that has not been.
func (s *Seen) show(stamp messages.FileStamp, lines []span) int {
	if s == nil {
		return firstGap(lines)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.parts == nil {
		s.parts = map[messages.FileStamp][]span{}
	}
	s.parts[stamp] = append(s.parts[stamp], lines...)
	return firstGap(s.parts[stamp])
}

func firstGap(lines []span) int {
	slices.SortFunc(lines, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	gap := 1
	for _, part := range lines {
		if part.start <= gap {
			gap = max(gap, part.end)
		}
	}
	return gap
}

// stampOf identifies content by the SHA-256 sum of its bytes, under the file's resolved path.
func stampOf(resolved string, sum [sha256.Size]byte) messages.FileStamp {
	return messages.FileStamp{Path: resolved, Hash: hex.EncodeToString(sum[:16])}
}

// Claim records the content of a file as seen, for text that reaches the model without a tool's
// call. It reports whether the content is new; if so, the stamp belongs in [Result.Seen].
func (s *Seen) Claim(resolved string, content []byte) (stamp messages.FileStamp, fresh bool) {
	stamp = stampOf(resolved, sha256.Sum256(content))
	if s == nil {
		return stamp, true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	fresh = !s.whole[stamp]
	s.add(stamp)
	return stamp, fresh
}
