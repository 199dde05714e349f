package sandbox

import (
	"os"
	"slices"
	"sync"
)

// spare is a shell that waits at its gate for the next command, which so does not wait for a shell to start.
// A confined command never gets one, since its jail must be made from the paths as they are at that moment.
type spare struct {
	mu    sync.Mutex
	ready *gated
	// dir is the directory that it stands in. Its path may lead elsewhere by now.
	dir os.FileInfo
	// coming means that one is being started.
	coming bool
}

// take returns the spare if it is as a new shell for the command would be, and else ends it.
func (s *spare) take(command Command) *gated {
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
		_ = ready.gate.Close()
		return nil
	}
	return ready
}

// restock starts a spare for another command like this one, unless there is one.
func (s *spare) restock(like Command, start func(Command) *gated) {
	s.mu.Lock()
	needed := s.ready == nil && !s.coming
	s.coming = s.coming || needed
	s.mu.Unlock()
	if !needed {
		return
	}
	dir, _ := os.Stat(like.Dir)
	ready := start(like)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ready, s.dir, s.coming = ready, dir, false
}
