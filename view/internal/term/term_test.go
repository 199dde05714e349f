package term

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gdamore/tcell/v2"

	"github.com/zettcode/zettcode/view/internal/keys"
)

func TestKeysHaveOneNameInEveryProtocol(t *testing.T) {
	for want, encodings := range map[keys.Key][]string{
		"enter":         {"\r", "\x1b[13u"},
		"alt+enter":     {"\x1b\r", "\x1b[13;3u", "\x1b[27;3;13~"},
		"shift+enter":   {"\x1b[13;2u", "\x1b[27;2;13~"},
		"ctrl+j":        {"\n", "\x1b[106;5u"},
		"ctrl+c":        {"\x03", "\x1b[99;5u", "\x1b[27;5;99~", "\x1b[1089;5u", "\x1b[968::99;5u", "\x1b[27;5;1089~"},
		"ctrl+shift+a":  {"\x1b[97:65;6u"},
		"ctrl+_":        {"\x1f"},
		"backspace":     {"\x7f", "\b"},
		"alt+backspace": {"\x1b\x7f", "\x1b[127;3u"},
		"alt+b":         {"\x1bb", "\x1b[98;3u"},
		"ctrl+left":     {"\x1b[1;5D"},
		"esc":           {"\x1b[27u"},
		"pgdn":          {"\x1b[6~"},
		"ctrl+space":    {"\x00", "\x1b[32;5u"},
		"alt+space":     {"\x1b ", "\x1b[32;3u"},
		"f2":            {"\x1bOQ"},
		"ctrl+]":        {"\x1d", "\x1b[93;5u"},
		"backtab":       {"\x1b[Z", "\x1b[9;2u"},
		"A":             {"A", "\x1b[27;2;65~"},
		"字":             {"字"},
	} {
		for _, input := range encodings {
			var tty tty
			tty.filter([]byte(input))
			events := make(chan tcell.Event, 4)
			tcell.NewInputProcessor(events).ScanUTF8(tty.passed.Bytes())
			if got := name((<-events).(*tcell.EventKey)); got != want {
				t.Errorf("%q is %q, want %q", input, got, want)
			}
		}
	}
}

func TestAReportThatASlowLinkCutsTypesNothing(t *testing.T) {
	// read returns what tcell gets, and how often Esc was reported.
	read := func(pieces ...string) (passed string, escapes int) {
		synctest.Test(t, func(*testing.T) {
			var pressed atomic.Int32
			tty := tty{post: func(Event) {}, keys: assembler{post: func(Event) { pressed.Add(1) }}}
			for _, piece := range pieces {
				tty.filter([]byte(piece))
				time.Sleep(time.Second)
			}
			passed, escapes = tty.passed.String(), int(pressed.Load())
		})
		return passed, escapes
	}
	for _, report := range []string{"\x1b]11;rgb:ffff/80/0\x1b\\", "\x1b[<0;12;7M", "\x1b[I", "\x1b[99;5u", "\x1b[1;5D", pasteStart + pasteEnd} {
		for cut := 1; cut < len(report); cut++ {
			if passed, escapes := read(report[:cut], report[cut:]+"x"); passed != report+"x" || escapes > 0 && cut > 1 {
				t.Errorf("%q cut at %d: passed on %q, with Esc %d times", report, cut, passed, escapes)
			}
			if passed, escapes := read("\x1b[27u", report[:cut], report[cut:]); passed != "\x1b[27u"+report || escapes > 0 {
				t.Errorf("%q cut at %d under the kitty protocol: passed on %q, with Esc %d times", report, cut, passed, escapes)
			}
		}
	}
	for _, typed := range []string{"[1] x", "]a", "b", "[API]"} {
		if passed, escapes := read("\x1b", typed); passed != typed || escapes != 1 {
			t.Errorf("Esc and then %q: passed on %q, with Esc %d times", typed, passed, escapes)
		}
	}
}

func TestEscIsNeitherLostNorMadeUp(t *testing.T) {
	t.Setenv("SSH_CONNECTION", "slow")
	// In the input, each "." is a pause of 100 ms.
	unanswered := strings.Repeat(".", 25)
	for input, want := range map[string]string{
		"\x1b.b": "esc b", "\x1b...b": "esc b", "\x1bb": "alt+b", "\x1b.\r": "esc enter", "\x1b.\x1b...": "esc esc",
		"\x1b.\x1b[A": "esc up", "\x1b.\x1b[I": "esc", "\x1b.[A": "up", "\x1b.OA": "up", "\x1b...OA": "esc up", "\x1b...O.A": "esc O A",
		"\x1b]a\x03": "alt+] a ctrl+c", "\x1b_\x03": "alt+_ ctrl+c", "\x1bX\x03": "alt+X ctrl+c",
		"\x1b[0n\x1b.........[A\x1b[0n": "up", "\x1b[0n\x1b.........[<64;3;4M\x1b[0n": "", "\x1b[0n\x1b...\x1b[0n": "esc",
		"\x1b[0n\x1b.b\x1b[0n": "esc b", "\x1b[0n\x1b.\x1b.\x1b[0n\x1b[0n": "esc esc",
		"\x1b[0n\x1b\x1b.\x1b[0n": "esc esc", "\x1b\x1b\x1b...": "esc esc esc", "\x1b\x1bb": "esc alt+b", "\x1b\x1b[A": "alt+up", "\x1b[0n\x1b\x1b[0nb": "esc b",
		"\x1b[0n\x1b" + unanswered: "esc", "\x1b[0n\x1b" + unanswered + "\x1b[0nb": "esc b",
		"\x1b[?1u\x1b...[1;5D": "ctrl+left", "\x1b[?0u\x1b...": "esc", "\x1b[?1u\x1b...\x1b...": "esc esc",
	} {
		synctest.Test(t, func(t *testing.T) {
			events := make(chan tcell.Event, 16)
			post := func(event Event) { events <- tcell.NewEventInterrupt(event) }
			tty, parser := tty{post: post, keys: assembler{post: post}}, tcell.NewInputProcessor(events)
			for piece := range strings.SplitSeq(input, ".") {
				tty.filter([]byte(piece))
				parser.ScanUTF8(tty.passed.Next(tty.passed.Len()))
				time.Sleep(100 * time.Millisecond)
			}
			var got []string
			for len(events) > 0 {
				switch event := (<-events).(type) {
				case *tcell.EventKey:
					got = append(got, string(name(event)))
				case *tcell.EventInterrupt:
					if key, ok := event.Data().(keys.Key); ok {
						got = append(got, string(key))
					}
				}
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%q is %q, want %q", input, got, want)
			}
		})
	}
}

func FuzzInputMayArriveInAnyPieces(f *testing.F) {
	f.Add("one\r\ntwo\x1b[31m\x1b[200~", uint8(0))
	f.Add("\x1b[201", uint8(4))
	f.Fuzz(func(t *testing.T, pasted string, size uint8) {
		if strings.Contains(pasted, pasteEnd) || strings.Contains(pasted, "\x03") {
			return
		}
		var events []Event
		tty := tty{post: func(event Event) { events = append(events, event) }, keys: assembler{unambiguous: true}}
		const reply = "\x1b]11;rgb:ffff/80/0\x1b\\"
		for piece := range slices.Chunk([]byte("a"+reply+pasteStart+pasted+pasteEnd+"b"), int(size)+1) {
			tty.filter(piece)
		}
		want := []Event{background(tcell.NewHexColor(0xff8000)), Paste{Text: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(pasted)}, nil}
		events = append(events, tty.nextPaste(), tty.nextPaste())
		if !slices.Equal(events, want) || tty.passed.String() != "a"+reply+pasteStart+pasteEnd+"b" {
			t.Fatalf("got %q, and passed on %q", events, tty.passed.String())
		}
	})
}

func TestOversizedOrEndlessPasteDoesNotTakeTheKeyboard(t *testing.T) {
	var tty tty
	tty.filter([]byte(pasteStart))
	for range 40 {
		tty.filter(make([]byte, 1<<20))
	}
	tty.filter([]byte("\x03"))
	tty.filter([]byte("x"))
	if got := tty.nextPaste(); got != (Paste{TooLarge: true}) || !strings.HasSuffix(tty.passed.String(), "x") {
		t.Errorf("passed on %q", tty.passed.String())
	}
}
