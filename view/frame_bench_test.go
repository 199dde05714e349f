//go:build unix

package view

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/termtest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/term"
	"github.com/zettcode/zettcode/view/internal/transcript"
)

func benchClient(b *testing.B, replies ...scripted.Reply) func(...zettcode.Option) (*zettcode.Client, error) {
	workspace, store := b.TempDir(), b.TempDir()
	return func(extra ...zettcode.Option) (*zettcode.Client, error) {
		return zettcode.New(workspace, append(extra, zettcode.WithPermission(zettcode.Full), zettcode.WithProvider(config.Model{Model: "demo", ContextWindow: 10_000_000, Multimodal: true}, scripted.New(replies...)),
			zettcode.Configure(func(c *config.Config) { c.Store, c.Transcript.MaxEntries = store, 10_000 }))...)
	}
}

// benchApp drives an app by hand, on a terminal that only drains, and times each frame with the work that led to it.
type benchApp struct {
	*app
	b       *testing.B
	columns int
	frames  []time.Duration
}

func (s *benchApp) step(work func()) {
	began := time.Now()
	work()
	f := s.frame(s.columns, 40)
	s.loop.terminal.Paint(f.lines, f.cursor)
	s.frames = append(s.frames, time.Since(began))
}

// stream plays an answer in pieces of a size, and then pages back through its end.
func (s *benchApp) stream(answer string, size int) {
	for piece := range slices.Chunk([]byte(answer), size) {
		s.step(func() { s.chat.apply(messages.TextDelta{Text: string(piece)}) })
	}
	s.step(func() { s.chat.apply(messages.Replied{Message: messages.User()}) })
	for range 30 {
		s.step(func() { s.key("pgup") })
	}
}

// send sends the draft, and paints the run's events until the model has answered.
func (s *benchApp) send() {
	s.step(func() { s.key("enter") })
	for s.chat.Stop == "" && s.input.draft.Empty() {
		s.loop.terminal.Next()
		s.step(func() {
			for _, work := range s.loop.take(0) {
				work()
			}
		})
	}
	if s.chat.Stop != messages.StopDone {
		s.b.Fatal("the prompt was refused:", plainText(s.chat.transcript.View(s.columns, 5)...))
	}
}

// BenchmarkSlowestFrame reports the longest that the screen takes no input under each load, at 120×40.
func BenchmarkSlowestFrame(b *testing.B) {
	const line = "\tif page := users(all, 20, 40); len(page) > 0 { return \"more\" } // next\n"
	section := "## Paging\n\n" + strings.Repeat("Some **prose** with `code` and 分页 in it. ", 12) + "\n\n- one\n- two\n\n|a|b|\n|-|-|\n|1|2|\n\n```go\n" + line + "```\n\n"
	prose, code := strings.Repeat(section, 1<<20/len(section)), "```go\n"+strings.Repeat(line, 5000)+"```\n"
	paste := strings.Repeat("five\n", 1<<20)
	var photo bytes.Buffer
	check(b, png.Encode(&photo, image.NewRGBA(image.Rect(0, 0, 4000, 3000))))
	for _, load := range []struct {
		name string
		play func(*benchApp)
	}{
		{"1MB answer streamed", func(s *benchApp) { s.stream(prose, 4096) }},
		{"1MB answer at once", func(s *benchApp) { s.stream(prose, len(prose)) }},
		{"5000 lines of code streamed", func(s *benchApp) { s.stream(code, 4096) }},
		{"5000 lines of code at once", func(s *benchApp) { s.stream(code, len(code)) }},
		{"5MB paste until it is answered", func(s *benchApp) {
			s.step(func() { s.paste(term.Paste{Text: paste}) })
			s.step(func() { s.key("x") })
			s.send()
		}},
		{"12-megapixel image until it is answered", func(s *benchApp) {
			s.step(func() { s.input.draft.Attach(photo.Bytes()) })
			s.send()
		}},
		{"resize at 10000 entries", func(s *benchApp) {
			for range 5000 {
				s.chat.apply(messages.Prompted{Message: messages.User(messages.Text("question"))})
				s.chat.apply(messages.TextDelta{Text: section})
			}
			for s.columns = 60; s.columns <= 120; s.columns += 3 {
				s.step(s.loop.terminal.Redraw)
			}
		}},
		{"search in 10000 entries", func(s *benchApp) {
			for i := range 2500 {
				s.chat.apply(messages.Prompted{Message: messages.User(messages.Text(fmt.Sprint("question ", i)))})
				s.chat.apply(messages.ReasoningDelta{Text: section})
				s.chat.apply(messages.TextDelta{Text: section})
				s.chat.apply(messages.ToolStarted{Call: &messages.ToolCall{ID: "1"}})
				s.chat.apply(messages.ToolFinished{ToolResult: &messages.ToolResult{CallID: "1"}, Text: strings.Repeat(line, 50)})
			}
			s.chat.apply(messages.TextDelta{Text: strings.Repeat("e ", 3000)}) // A screen full of matches.
			s.frame(s.columns, 40)
			s.key("ctrl+s")
			for key := range strings.FieldsSeq("e up up up down down down down ctrl+u 分 页 up up ctrl+u n 7") {
				for s.step(func() { s.key(keys.Key(key)) }); s.panels.bar().Busy(); {
					s.step(func() {})
				}
			}
		}},
		{"100 subagents", func(s *benchApp) {
			for i := range 100 {
				s.chat.apply(messages.ToolStarted{Call: &messages.ToolCall{ID: fmt.Sprint(i), Action: messages.Action{Kind: messages.ToolSubagent, Subject: fmt.Sprint("part ", i)}}})
			}
			for calls := range 50 {
				s.step(func() {
					for i := range 100 {
						s.chat.apply(messages.SubagentUpdated{CallID: fmt.Sprint(i), SessionID: "child", Calls: calls, Activity: "Reading app.py"})
					}
				})
			}
		}},
		{"512KB diff", func(s *benchApp) {
			file := "diff --git a/a.go b/a.go\n@@ -0,0 +1,100 @@\n" + strings.Repeat("+"+line, 100)
			s.pageDiff(strings.Repeat(file, 512<<10/len(file)), slices.Repeat([]keys.Key{"pgdn"}, 30)...)
		}},
		{"5000-file diff", func(s *benchApp) {
			var unified strings.Builder
			for i := range 5000 {
				fmt.Fprintf(&unified, "diff --git a/pkg/f%04d.go b/pkg/f%04[1]d.go\n@@ -0,0 +1,12 @@\n%s", i, strings.Repeat("+"+line, 12))
			}
			s.pageDiff(unified.String(), slices.Repeat([]keys.Key{"pgdn", "pgdn", "right", " ", "end", "pgup", "ctrl+a", "pgup", "ctrl+a", "ctrl+f", "4", "2", "enter",
				"ctrl+s", "f", "4", "enter", "up", "esc"}, 5)...)
		}},
	} {
		b.Run(load.name, func(b *testing.B) {
			var slowest []time.Duration
			for b.Loop() {
				slowest = append(slowest, slices.Max(timeFrames(b, load.play)))
			}
			slices.Sort(slowest)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(slowest[len(slowest)/2].Seconds()*1000, "median-slowest-ms")
		})
	}
}

func (s *benchApp) pageDiff(unified string, pressed ...keys.Key) {
	s.panels.openPanel(&diffPanel{ui: s.ui, sources: make([]diffSource, 1), changes: transcript.NewChanges(unified)})
	for _, key := range pressed {
		s.step(func() { s.key(key) })
	}
}

func timeFrames(b *testing.B, play func(*benchApp)) []time.Duration {
	far, near, err := pty.Open()
	check(b, err)
	defer far.Close()
	defer near.Close()
	check(b, pty.Setsize(near, &pty.Winsize{Cols: 120, Rows: 40}))
	// No end of file comes: tcell leaves one copy of the device to the garbage collector. So a NUL ends the reader.
	defer func() { _, _ = near.Write([]byte{0}) }()
	go func() {
		for reader, err := bufio.NewReader(far), bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
			_, err = reader.ReadSlice(0)
		}
	}()
	s := &benchApp{app: new(app), b: b, columns: 120}
	client, err := benchClient(b, scripted.Say("ok"))()
	check(b, err)
	defer client.Close()
	l := newLoop(b.Context())
	check(b, l.open(near.Name()))
	defer l.close()
	check(b, s.wire(l, client, client.Config()))
	s.start(Options{})
	play(s)
	return s.frames
}

// BenchmarkKeyDuringFlood times keys from the terminal to the screen while a command prints 1 GB.
func BenchmarkKeyDuringFlood(b *testing.B) {
	var waits []time.Duration
	for b.Loop() {
		terminal, err := termtest.Open(120, 40, color.Black)
		check(b, err)
		ended := make(chan error)
		options := Options{Open: benchClient(b, shell("yes a line of output | head -c 1073741824"), scripted.Say("all out"))}
		go func() { ended <- run(b.Context(), options, terminal.Device(), io.Discard) }()
		see := func(text string) *termtest.Screen {
			screen, err := terminal.Until(func(s *termtest.Screen) bool { return s.Shows(text) })
			check(b, err)
			return screen
		}
		see("ready")
		terminal.Type("go", enter)
		for screen := see("Running"); !screen.Shows("all out"); {
			began, key := time.Now(), string(rune('A'+len(waits)%26))
			terminal.Type(termtest.Backspace, key)
			screen = see("│ › " + key + " ")
			waits = append(waits, time.Since(began))
			time.Sleep(10 * time.Millisecond)
		}
		terminal.Type(ctrl('d'), ctrl('d'))
		check(b, <-ended)
		terminal.Close()
	}
	slices.Sort(waits)
	b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "median-key-ms")
	b.ReportMetric(waits[len(waits)-1].Seconds()*1000, "slowest-key-ms")
}

// BenchmarkKey is a typed key, from the event to the terminal.
func BenchmarkKey(b *testing.B) {
	timeFrames(b, func(s *benchApp) {
		s.chat.apply(messages.TextDelta{Text: strings.Repeat("Some **prose** with `code` and 分页 in it.\n\n", 100)})
		for i := 0; b.Loop(); i++ {
			s.step(func() { s.handle([]keys.Key{"x", "backspace"}[i%2]) })
		}
	})
}
