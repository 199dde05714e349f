package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"syscall"
	"time"
)

var (
	errSilent  = errors.New("it has been silent")
	errStopped = errors.New("it has stopped")
)

// peer is the other end of a link. It delivers frames once and in order, also across a new connection:
// each has a number, and is kept until the other end acknowledges it.
type peer struct {
	transport     *transport
	address, link string
	// Nothing is sent once life has ended.
	life context.Context
	end  context.CancelCauseFunc

	mu             sync.Mutex
	sent, received int
	// unacknowledged are the last frames sent, encoded. They have waited since waitingSince, and may do so for timeout.
	unacknowledged [][]byte
	waitingSince   time.Time
	timeout        time.Duration
	lastHeard      time.Time
	disconnected   bool
}

func newPeer(ctx context.Context, t *transport, address, link string) *peer {
	p := &peer{transport: t, address: address, link: link, timeout: idleTimeout, lastHeard: time.Now()}
	p.life, p.end = context.WithCancelCause(ctx)
	return p
}

// send does not wait. Progress gets no number and is not kept, since the next replaces it.
func (p *peer) send(f frame) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	f.Version, f.Link, f.Ack = version, p.link, p.received
	if f.Progress == nil {
		f.Seq = p.sent + 1
	}
	data, err := f.encode()
	if err != nil || p.life.Err() != nil {
		return errors.Join(err, context.Cause(p.life))
	}
	if f.Seq > 0 {
		if len(p.unacknowledged) == 0 {
			p.waitingSince = time.Now()
		}
		p.sent, p.unacknowledged = f.Seq, append(p.unacknowledged, data)
	}
	if !p.disconnected {
		p.transport.send(p.address, data)
	}
	return nil
}

// accept takes a frame's acknowledgement. It reports false for a repeat, and for a frame that follows a lost one.
func (p *peer) accept(f frame) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastHeard = time.Now()
	if known := p.sent - len(p.unacknowledged); f.Ack > known && f.Ack <= p.sent {
		p.unacknowledged = slices.Delete(p.unacknowledged, 0, f.Ack-known)
		p.waitingSince, p.timeout = p.lastHeard, idleTimeout
	}
	if f.Seq != p.received+1 {
		return f.Seq == 0
	}
	p.received++
	return true
}

func (p *peer) markDisconnected() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.disconnected = true
}

func (p *peer) isDisconnected() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.disconnected
}

func (p *peer) silence() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.lastHeard)
}

// keepConnected returns why the peer is given up. A long outage is only waited out for the sake of tasks.
func (p *peer) keepConnected(hasTasks func() bool) error {
	for ticks := time.Tick(heartbeat); ; {
		select {
		case <-p.life.Done():
			return context.Cause(p.life)
		case <-ticks:
			if err := p.check(hasTasks()); err != nil {
				return err
			}
		}
	}
}

func (p *peer) check(hasTasks bool) error {
	p.mu.Lock()
	silence, disconnected := time.Since(p.lastHeard), p.disconnected
	stalled := !disconnected && len(p.unacknowledged) > 0 && time.Since(p.waitingSince) > p.timeout
	if stalled {
		p.timeout *= 2 // It may be a large frame on a slow network.
	}
	p.mu.Unlock()
	switch {
	case silence > longestOutage, silence > idleTimeout && !hasTasks:
		return fmt.Errorf("%w for %v", errSilent, silence.Truncate(time.Second))
	case disconnected:
		return p.reconnect()
	case stalled:
		p.transport.disconnect(p.address)
	}
	return nil
}

// reconnect sends again what may have been lost, if the peer can be reached. A refusal means that its process has ended.
func (p *peer) reconnect() error {
	const refusedOnWindows = syscall.Errno(10061) // WSAECONNREFUSED, which does not match ECONNREFUSED
	connection, err := (&net.Dialer{Timeout: idleTimeout / 2}).DialContext(p.life, "tcp", p.address)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, refusedOnWindows):
		return errStopped
	case err == nil:
		_ = connection.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.disconnected, p.waitingSince = false, time.Now()
		for _, data := range p.unacknowledged {
			p.transport.send(p.address, data)
		}
	}
	return nil
}

func (p *peer) close(cause error) {
	p.mu.Lock()
	p.end(cause)
	p.mu.Unlock()
	p.transport.disconnect(p.address)
}
