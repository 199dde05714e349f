//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A terminal runs an agent's screen. It emulates nothing, because that would be timed as the agent's:
// a letter counts as painted when its bytes have been read. After an error, its methods do nothing.
type terminal struct {
	ctx     context.Context
	command *exec.Cmd
	master  *os.File
	fd      int
	started time.Time
	// buffer starts with the kept bytes of the last read, in which a letter or a query may have begun.
	buffer []byte
	kept   int
	err    error
}

func (tr *trial) openTerminal() *terminal {
	t := &terminal{ctx: tr.ctx, command: tr.command(tr.screen), buffer: make([]byte, 1<<16), started: time.Now()}
	t.master, t.err = pty.StartWithSize(t.command, &pty.Winsize{Cols: 120, Rows: 40})
	if t.err == nil {
		t.fd = int(t.master.Fd())
	}
	return t
}

func (t *terminal) close() {
	if t.master != nil {
		_ = t.command.Process.Kill()
		_ = t.command.Wait()
		_ = t.master.Close()
		endDescendants()
	}
}

func (t *terminal) send(keys string) {
	if t.err == nil && keys != "" {
		_, t.err = t.master.WriteString(keys)
	}
}

// firstKey returns the milliseconds from the start until a typed key is painted, and leaves the screen idle and the input empty.
func (t *terminal) firstKey() float64 {
	const key = "Ю"
	for typed := 0; t.err == nil; {
		if time.Since(t.started) > time.Minute {
			t.err = errors.New("it painted no key within a minute")
		}
		// Until the agent takes over, the kernel would do the echo.
		if mode, err := unix.IoctlGetTermios(t.fd, unix.TCGETS); err != nil || mode.Lflag&(unix.ECHO|unix.ICANON) != 0 {
			t.rest(200 * time.Microsecond)
			continue
		}
		// Some agents drop what is typed while they start.
		t.send(key)
		typed++
		if at, painted := t.watch(key, 25*time.Millisecond); painted {
			t.rest(time.Second)
			t.send(strings.Repeat("\x7f", typed))
			t.rest(time.Second)
			return milliseconds(at.Sub(t.started))
		}
	}
	return 0
}

func (t *terminal) rest(d time.Duration) { t.watch("", d) }

func (t *terminal) expect(letter string, limit time.Duration, what string) time.Time {
	at, painted := t.watch(letter, limit)
	if !painted && t.err == nil {
		t.err = fmt.Errorf("it did not paint %s within %.0f s", what, limit.Seconds())
	}
	return at
}

// watch reads until the letter is painted or the time is up.
func (t *terminal) watch(letter string, limit time.Duration) (at time.Time, painted bool) {
	for end := time.Now().Add(limit); t.err == nil && time.Now().Before(end); {
		timeout := unix.NsecToTimespec(max(time.Until(end), 0).Nanoseconds())
		if ready, _ := unix.Ppoll([]unix.PollFd{{Fd: int32(t.fd), Events: unix.POLLIN}}, &timeout, nil); ready < 1 {
			continue
		}
		n, err := t.master.Read(t.buffer[t.kept:])
		at = time.Now()
		if err != nil {
			t.err = cmp.Or(context.Cause(t.ctx), errors.New("it left the terminal"))
			break
		}
		output := t.buffer[:t.kept+n]
		painted = letter != "" && bytes.Contains(output[max(t.kept-len(letter)+1, 0):], []byte(letter))
		t.send(answers(output, t.kept))
		t.kept = copy(t.buffer, output[max(len(output)-8, 0):])
		if painted {
			break
		}
	}
	return at, painted
}

// answers returns what a dark xterm says to the queries in the output, less those that lie wholly in its old part.
// Without it an agent waits for a timeout.
func answers(output []byte, old int) string {
	const attributes, version = "\x1b[?62;22c", "\x1bP>|XTerm(400)\x1b\\"
	queries := [][2]string{
		{"[c", attributes}, {"[0c", attributes}, {"[>q", version}, {"[>0q", version}, {"[6n", "\x1b[1;1R"},
		{"]10;?", "\x1b]10;rgb:dddd/dddd/dddd\x1b\\"}, {"]11;?", "\x1b]11;rgb:1414/1616/1b1b\x1b\\"},
	}
	var text strings.Builder
	for at, b := range output {
		if b != '\x1b' {
			continue
		}
		for _, query := range queries {
			if at+len(query[0]) >= old && bytes.HasPrefix(output[at+1:], []byte(query[0])) {
				text.WriteString(query[1])
			}
		}
	}
	return text.String()
}
