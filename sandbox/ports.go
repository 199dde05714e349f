package sandbox

import (
	"sync/atomic"

	"github.com/zettcode/zettcode/messages"
)

// offeredPort is a port of a private network that is offered on the user's loopback.
type offeredPort struct {
	messages.Port
	// owner is the command that listens. It is nil for a daemon that has left its command.
	owner    *Process
	reported atomic.Bool
}

// Ports returns the ports that the command was last seen to listen on. It does no I/O.
func (p *Process) Ports() []messages.Port {
	return p.listPorts(portSource.known, func(port *offeredPort) bool { return port.owner == p })
}

// ScanPorts is [Process.Ports] after a new look.
func (p *Process) ScanPorts() []messages.Port {
	return p.listPorts(portSource.scan, func(port *offeredPort) bool { return port.owner == p })
}

// TakeNewPorts returns the ports of the command's whole session that no earlier call has returned.
func (p *Process) TakeNewPorts() []messages.Port {
	return p.listPorts(portSource.scan, func(port *offeredPort) bool { return !port.reported.Swap(true) })
}

func (p *Process) listPorts(list func(portSource) []*offeredPort, wanted func(*offeredPort) bool) (ports []messages.Port) {
	if p.session == nil || p.session.portSource() == nil {
		return nil
	}
	for _, port := range list(p.session.portSource()) {
		if wanted(port) {
			ports = append(ports, port.Port)
		}
	}
	return ports
}
