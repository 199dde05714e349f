package sandbox

import (
	"os"
	"slices"
	"sync"
)

// shellPool keeps one idle shell, so that the next command need not wait for one to start.
// A confined command never uses it, since its jail must be made from the paths as they are at that moment.
type shellPool struct {
	mu    sync.Mutex
	ready *Process
	// dir is the idle shell's working directory. Its path may lead elsewhere by now.
	dir      os.FileInfo
	starting bool
}

// take returns the idle shell if a new one for the command would be the same, and otherwise ends it.
func (s *shellPool) take(command Command) *Process {
	if command.Terminal {
		return nil
	}
	s.mu.Lock()
	ready, dir := s.ready, s.dir
	s.ready = nil
	s.mu.Unlock()
	if ready == nil {
		return nil
	}
	_, died := ready.Status()
	now, _ := os.Stat(command.Dir)
	if made := ready.command; died || command.Jail != nil || !os.SameFile(dir, now) ||
		made.Dir != command.Dir || made.Spill != command.Spill || !slices.Equal(made.Env, command.Env) {
		_ = ready.stdin.Close()
		return nil
	}
	return ready
}

// refill starts an idle shell for another command like this one, unless there is one.
func (s *shellPool) refill(like Command, start func(Command) *Process) {
	s.mu.Lock()
	needed := s.ready == nil && !s.starting
	s.starting = s.starting || needed
	s.mu.Unlock()
	if !needed {
		return
	}
	dir, _ := os.Stat(like.Dir)
	ready := start(like)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ready, s.dir, s.starting = ready, dir, false
}
