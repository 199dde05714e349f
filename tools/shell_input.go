package tools

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/zettcode/zettcode/sandbox"
)

const maxInputBytes = 64 << 10

// spelledKey turns input that is only the name of a control key into that key, and no input into Enter.
func spelledKey(input string) string {
	switch strings.ToLower(strings.TrimSuffix(input, "\n")) {
	case "":
		return "\n"
	case "^c", `\x03`, `\u0003`, "ctrl-c", "ctrl+c":
		return "\x03"
	case "^d", `\x04`, `\u0004`, "ctrl-d", "ctrl+d":
		return "\x04"
	}
	return strings.ReplaceAll(input, "\r\n", "\n")
}

// endsWithKey reports whether input ends with Enter, another control key, or an escape sequence such as an arrow's.
func endsWithKey(input string) bool {
	last, _ := utf8.DecodeLastRuneInString(input)
	return unicode.IsControl(last) || strings.Contains(input[max(len(input)-6, 0):], "\x1b")
}

// typeInput types each line once the program has answered the one before, since a prompt may drop what was typed ahead.
// It adds a missing Enter, unless the program acts on a single key without one.
func (e *Env) typeInput(ctx context.Context, process *sandbox.Process, input string, deadline time.Time) error {
	pause := func(patience time.Duration) error {
		// Past the deadline, the rest is typed ahead.
		if left := time.Until(deadline); left > 0 && errors.Is(e.await(ctx, process, left, answered(process, patience)), errCancelled) {
			return ctx.Err()
		}
		return nil
	}
	if utf8.RuneCountInString(input) == 1 && !endsWithKey(input) {
		const seenBytes = 1 << 10
		before := process.Tail(seenBytes)
		if err := errors.Join(process.Type(input), pause(250*time.Millisecond)); err != nil {
			return err
		}
		if after := process.Tail(seenBytes); after != before && !strings.HasSuffix(before+input, after) {
			return nil
		}
		input = "\n"
	}
	if !endsWithKey(input) {
		input += "\n"
	}
	for input != "" {
		if _, done := process.Status(); done {
			return nil
		}
		line, rest, ended := strings.Cut(input, "\n")
		if ended {
			line += "\r"
		}
		err := process.Type(line)
		if err == nil && rest != "" {
			err = pause(time.Second)
		}
		if err != nil {
			return err
		}
		input = rest
	}
	return nil
}
