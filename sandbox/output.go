package sandbox

import (
	"bytes"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/secrets"
)

const (
	// kept is how much output can always be had whole. Of more, half of this remains of each end.
	kept = 128 << 10
	// spillBytes bounds the file with a command's output.
	spillBytes = 16 << 20
)

// Output is what a command wrote to standard output and standard error, as plain text.
type Output struct {
	// Text is all of it, or its start if there is an End.
	Text string
	// End is the last part of output that was too long to keep.
	End string
	// Size counts the bytes of Text, End and all between them.
	Size int64
	// Skipped counts the lines before Text, which earlier calls returned.
	Skipped int
	// File holds the first Saved bytes of the command's whole output. It is empty while that is short, or if saving failed.
	File  string
	Saved int64
	// Redacted is how many secrets were known when File was begun. It may hold any that came later.
	Redacted int
	// Capped means that File lacks the end.
	Capped bool
}

// output keeps the ends of a stream in bounded memory.
type output struct {
	mu      sync.Mutex
	decoder decoder
	// recent is the end of the text, and its last unread bytes are those that take has not returned.
	recent []byte
	unread int64
	// head is the start of the unread text, once recent has lost it.
	head  string
	spill spill
	// lines counts all lines so far, and taken those that take has returned.
	lines, taken int
	// active is when something was last printed or typed.
	active       time.Time
	expectations []*expectation
}

// expectation is a wait for some text.
type expectation struct {
	matches func(text string) bool
	met     bool
}

func (o *output) Write(raw []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.active = time.Now()
	o.decoder.write(raw, o.add)
	return len(raw), nil
}

func (o *output) touch() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.active = time.Now()
}

func (o *output) silence() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	return time.Since(o.active)
}

func (o *output) expect(matches func(string) bool) (met func() bool, stop func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	e := &expectation{matches, o.head != "" && matches(o.head) || o.unread > 0 && matches(string(o.last(o.unread)))}
	o.expectations = append(o.expectations, e)
	met = func() bool {
		o.mu.Lock()
		defer o.mu.Unlock()
		open := o.decoder.peek()
		return e.met || open != "" && matches(open)
	}
	return met, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.expectations = slices.DeleteFunc(o.expectations, func(other *expectation) bool { return other == e })
	}
}

func (o *output) add(text []byte) {
	o.recent = append(o.recent, text...)
	o.unread += int64(len(text))
	o.lines += bytes.Count(text, []byte("\n"))
	for _, e := range o.expectations {
		e.met = e.met || len(text) > 0 && e.matches(string(text))
	}
	o.spill.write(text)
	if len(o.recent) <= 3*kept {
		return
	}
	o.spill.begin(o.recent)
	if o.head == "" && o.unread > kept {
		o.head = plain.Head(string(o.last(o.unread)[:kept/2+1]), kept/2)
	}
	o.recent = append(o.recent[:0], o.last(kept)...)
}

func (o *output) last(n int64) []byte { return o.recent[max(int64(len(o.recent))-n, 0):] }

func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.decoder.flush(o.add)
	o.spill.close()
	// A finished job stays in its table for long.
	o.recent = bytes.Clone(o.last(max(o.unread, kept)))
}

func (o *output) take() Output {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.decoder.release(o.add)
	open := o.decoder.peek()
	out := Output{Size: o.unread + int64(len(open)), Skipped: o.taken, File: o.spill.path, Saved: o.spill.size, Redacted: o.spill.known, Capped: o.spill.capped}
	if o.head == "" {
		out.Text = string(o.last(o.unread)) + open
	} else {
		out.Text, out.End = o.head, plain.Tail(string(o.last(kept))+open, kept/2)
	}
	o.head, o.unread, o.taken = "", 0, o.lines
	return out
}

func (o *output) tail(n int) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return plain.Tail(string(o.last(min(int64(n)+1, kept)))+o.decoder.peek(), min(n, kept-1))
}

// spill is a size-capped file for output that does not fit in memory.
type spill struct {
	dir         string
	file        *os.File
	path        string
	size, limit int64
	capped      bool
	redactor    secrets.Stream
	known       int
}

// begin makes the file from the output so far. Only the first call counts: later ones no longer have the start.
func (s *spill) begin(text []byte) {
	dir := s.dir
	s.dir = ""
	if dir == "" || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	if file, err := os.CreateTemp(dir, "output-*.txt"); err == nil {
		s.file, s.path, s.known = file, file.Name(), s.redactor.Set.Len()
		s.write(text)
	}
}

func (s *spill) write(text []byte) {
	if s.file != nil {
		s.save(s.redactor.Next(string(text)))
	}
	if s.capped {
		s.close()
	}
}

func (s *spill) save(text string) {
	s.capped = s.capped || s.size+int64(len(text)) > s.limit
	if !s.capped {
		n, err := s.file.WriteString(text)
		s.size, s.capped = s.size+int64(n), err != nil
	}
}

func (s *spill) close() {
	if s.file != nil {
		s.save(s.redactor.Flush())
		_ = s.file.Close()
		s.file = nil
	}
}
