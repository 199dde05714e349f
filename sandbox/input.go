package sandbox

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"
)

// inputState is what a terminal shows of the program that reads it.
type inputState struct{ consumed, blocked, byKey bool }

// HasTerminal reports whether the command takes input.
func (p *Process) HasTerminal() bool { return p.terminal != nil }

// Limits returns those that the command started with, or nil if it is not confined.
func (p *Process) Limits() *Limits {
	if p.command.Jail == nil {
		return nil
	}
	return new(p.command.Limits)
}

// Type sends keys to the command's terminal.
func (p *Process) Type(keys string) error {
	longestLine := 1023
	if runtime.GOOS == "linux" {
		longestLine = 4095
	}
	if _, done := p.Status(); done || p.terminal == nil {
		return errors.New("the command takes no input")
	}
	if !p.terminal.inputState().byKey {
		for line := range strings.SplitSeq(keys, "\r") {
			if len(line) > longestLine {
				return fmt.Errorf("a terminal would cut a line of over %d bytes, so it was not typed: have the program read it from a file", longestLine)
			}
		}
	}
	// Input can do what a new command can.
	p.watch.hold()
	p.Detach()
	p.output.touch()
	p.typed.Store(new(strings.TrimSuffix(keys, "\r") + "\n"))
	return p.terminal.write(keys)
}

// Idle reports whether nothing has been typed or printed for that long, and none of the command's processes is at work.
// Only Linux tells the latter.
func (p *Process) Idle(period time.Duration) bool {
	return p.output.silence() >= period && p.group.asleep()
}

// WaitsForInput reports whether the program has answered all that was typed. The weaker the signs, the longer it must have been idle.
func (p *Process) WaitsForInput() bool {
	if p.terminal == nil {
		return false
	}
	last, state := p.Tail(1), p.terminal.inputState()
	prompts := last != "" && last != "\n"
	switch {
	case !state.consumed:
		return false
	case state.blocked, state.byKey && prompts:
		// The terminal is looked at again, as the program may have moved on before it fell asleep.
		return p.Idle(15*time.Millisecond) && p.terminal.inputState() == state
	case state.byKey:
		// A menu may leave the cursor on an empty line, but so does the echo of input that is still being worked on.
		typed := p.typed.Load()
		return (typed == nil || p.Tail(len(*typed)) != *typed || *typed == "\n") && p.Idle(250*time.Millisecond)
	}
	return prompts && p.Idle(time.Second)
}
