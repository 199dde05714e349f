package sandbox

import (
	"errors"
	"net"
	"slices"
	"sync"

	"github.com/zettcode/zettcode/internal/egress"
	"github.com/zettcode/zettcode/sandbox/internal/proxy"
)

var errSessionEnded = errors.New("its session has ended")

// session is what the confined commands of one conversation share. Each part is made when a command first needs it.
type session struct {
	// starting is held while a command starts, and guards the fields up to mu.
	starting   sync.Mutex
	closed     bool
	proxy      *proxy.Proxy
	namespaces *namespaces

	mu sync.Mutex
	// processes are those whose group is not empty.
	processes []*Process
	ports     portSource
	// notes are about commands that have no result left to carry them.
	notes []string
}

// portSource knows the ports that listen in a private network.
type portSource interface {
	// scan brings the list up to date, and returns it.
	scan() []*offeredPort
	// known returns the list without I/O.
	known() []*offeredPort
	dial(port uint16) (net.Conn, error)
}

// serveProxy answers on a listener, with the user's own proxy settings as env has them.
func (s *session) serveProxy(listener net.Listener, env []string) {
	if s.proxy == nil {
		options := proxy.Options{Gate: s.gateAt, Getenv: func(name string) string { return lookup(env, name) }}
		if s.portSource() != nil {
			options.Loopback = func(port uint16) (net.Conn, error) { return s.portSource().dial(port) }
		}
		s.proxy = proxy.New(options)
	}
	s.proxy.Serve(listener)
}

func (s *session) portSource() portSource {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ports
}

func (s *session) gateAt(address string) egress.Gate {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, process := range slices.Backward(s.processes) {
		if process.gate.address == address {
			return process.gate
		}
	}
	// A daemon that has outlived its command, as Gradle's does, most likely works for the latest.
	if len(s.processes) > 0 {
		return s.processes[len(s.processes)-1].gate
	}
	return &gate{}
}

func (s *session) add(process *Process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.processes = append(s.processes, process)
}

func (s *session) remove(process *Process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.processes = slices.DeleteFunc(s.processes, func(other *Process) bool { return other == process })
}

func (s *session) note(notes []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes = append(s.notes, notes...)
}

func (s *session) takeNotes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	notes := s.notes
	s.notes = nil
	return notes
}

func (s *session) running() []*Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.processes)
}

// close lets the commands end in their own time, and then removes all that they shared.
func (s *session) close() {
	s.starting.Lock()
	defer s.starting.Unlock()
	if s.closed {
		return
	}
	s.closed = true
	processes := s.running()
	for _, process := range processes {
		process.Kill(errSessionEnded)
	}
	for _, process := range processes {
		<-process.Gone()
	}
	s.closeShared()
}

func (s *session) closeShared() {
	if s.proxy != nil {
		s.proxy.Close()
	}
	if s.namespaces != nil {
		s.namespaces.close()
	}
	s.proxy, s.namespaces = nil, nil
}
