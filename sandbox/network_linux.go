package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox/internal/proxy"
)

const (
	mostPorts = 64
	// The kernel announces no new listener, so they are looked for: soon after a start, then less and less often.
	firstScan, slowestScan = 50 * time.Millisecond, 2 * time.Second
)

// network is a session's private network. It offers the ports that listen there on the user's loopback.
type network struct {
	sockets *socketSource
	// tables is the /proc directory of a process in the network.
	tables    procfs.FS
	running   func() []*Process
	proxyPort uint16
	commands  uint32

	lifetime context.Context
	end      context.CancelFunc
	work     sync.WaitGroup
	started  chan struct{}

	// scanning guards forwards, and mu the copy of it that is read without waiting for I/O.
	scanning sync.Mutex
	forwards map[uint16]*forward
	mu       sync.Mutex
	offered  []*offeredPort
}

// forward is the user's side of one port.
type forward struct {
	port      *offeredPort
	target    listening
	listeners []net.Listener
}

// listening is a socket that listens in the network.
type listening struct {
	address netip.AddrPort
	inode   uint64
}

// newNetwork also returns the listener for the proxy.
func newNetwork(sockets *socketSource, member int, running func() []*Process) (*network, net.Listener, error) {
	tables, err := procfs.NewFS("/proc/" + strconv.Itoa(member))
	if err != nil {
		return nil, nil, err
	}
	listener, err := sockets.listen()
	if err != nil {
		return nil, nil, fmt.Errorf("listen in the private network: %w", err)
	}
	n := &network{sockets: sockets, tables: tables, running: running, started: make(chan struct{}, 1), forwards: map[uint16]*forward{}}
	n.proxyPort = listener.Addr().(*net.TCPAddr).AddrPort().Port()
	n.lifetime, n.end = context.WithCancel(context.Background())
	n.work.Go(n.watch)
	return n, listener, nil
}

// admit returns an address of the proxy for one more command. All of 127/8 is loopback, so the address tells whose a connection is.
func (n *network) admit() netip.AddrPort {
	select {
	case n.started <- struct{}{}:
	default:
	}
	n.commands++
	number := n.commands%(250<<16) + 1<<16
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, byte(number >> 16), byte(number >> 8), byte(number)}), n.proxyPort)
}

// watch scans while commands run, and for a moment afterwards, for the daemons that they have started.
func (n *network) watch() {
	var due <-chan time.Time
	for pause := firstScan; ; {
		select {
		case <-n.lifetime.Done():
			return
		case <-n.started:
			if due == nil || pause > firstScan {
				pause, due = firstScan, time.After(firstScan)
			}
		case <-due:
			busy := len(n.running()) > 0
			n.scan()
			due = nil
			if busy || pause < slowestScan {
				pause = min(pause*3/2, slowestScan)
				due = time.After(pause)
			}
		}
	}
}

func (n *network) known() []*offeredPort {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.offered
}

func (n *network) scan() []*offeredPort {
	n.scanning.Lock()
	defer n.scanning.Unlock()
	var found map[uint16]listening
	if n.lifetime.Err() == nil {
		found = n.listeners()
	}
	for port, old := range n.forwards {
		if _, still := found[port]; !still {
			for _, listener := range old.listeners {
				_ = listener.Close()
			}
			delete(n.forwards, port)
		}
	}
	var offered []*offeredPort
	owners := sync.OnceValue(func() map[string]*Process { return socketOwners(n.running()) })
	for _, port := range slices.Sorted(maps.Keys(found)) {
		if forward := n.offer(found[port], owners); forward != nil {
			offered = append(offered, forward.port)
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.offered = offered
	return offered
}

// listeners returns a socket for each port, IPv4 if there is one.
func (n *network) listeners() map[uint16]listening {
	// The counts are cheap, while the tables walk through every connection of the machine.
	if socketsInUse(n.tables.NetSockstat, "TCP")+socketsInUse(n.tables.NetSockstat6, "TCP6") == 1 {
		return nil // the proxy's
	}
	const listenState = 10
	found := map[uint16]listening{}
	for _, read := range []func() (procfs.NetTCP, error){n.tables.NetTCP6, n.tables.NetTCP} {
		lines, _ := read() // a kernel may lack IPv6
		for _, line := range lines {
			address, _ := netip.AddrFromSlice(line.LocalAddr)
			if port := uint16(line.LocalPort); line.St == listenState && port != n.proxyPort {
				found[port] = listening{netip.AddrPortFrom(address.Unmap(), port), line.Inode}
			}
		}
	}
	return found
}

func socketsInUse(read func() (*procfs.NetSockstat, error), protocol string) int {
	if counts, err := read(); err == nil {
		for _, count := range counts.Protocols {
			if count.Protocol == protocol {
				return count.InUse
			}
		}
	}
	return 0
}

// offer returns the forward for a socket, or nil if there can be none.
func (n *network) offer(target listening, owners func() map[string]*Process) *forward {
	inside := target.address.Port()
	current := n.forwards[inside]
	switch {
	case current != nil && current.target == target:
		return current
	case current == nil && len(n.forwards) >= mostPorts:
		return nil
	case current == nil:
		listeners, err := listenOnLoopback(inside)
		if err != nil {
			return nil
		}
		current = &forward{listeners: listeners}
		n.forwards[inside] = current
		for _, listener := range listeners {
			n.work.Go(func() { n.accept(listener, inside) })
		}
	}
	port := messages.Port{Inside: int(inside), Outside: current.listeners[0].Addr().(*net.TCPAddr).Port}
	current.target, current.port = target, &offeredPort{Port: port, owner: owners()[fmt.Sprintf("socket:[%d]", target.inode)]}
	return current
}

// listenOnLoopback takes the port or, so that a server that restarts gets the same again, the next that is free.
// It needs both addresses that localhost stands for, or a browser might reach another program.
func listenOnLoopback(port uint16) (listeners []net.Listener, err error) {
	// A low port would lend the server the trust that root's programs have.
	if port < 1024 {
		port += 8000
	}
	for _, next := range []uint16{port, port + 10000, port + 10001, port + 10002, 0, 0, 0} {
		if next != 0 && next < port {
			continue
		}
		var first, second net.Listener
		if first, err = net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(int(next))); err != nil {
			continue
		}
		second, err = net.Listen("tcp6", "[::1]:"+strconv.Itoa(first.Addr().(*net.TCPAddr).Port))
		switch {
		case err == nil:
			return []net.Listener{first, second}, nil
		case !errors.Is(err, syscall.EADDRINUSE):
			return []net.Listener{first}, nil
		}
		_ = first.Close()
	}
	return nil, err
}

func (n *network) accept(listener net.Listener, port uint16) {
	for {
		outside, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(firstScan) // out of descriptors
			continue
		}
		n.work.Go(func() {
			defer outside.Close()
			if inside, err := n.dial(port); err == nil {
				proxy.Join(n.lifetime, outside, inside)
			}
		})
	}
}

// dial connects to whichever address of the network the port listens on.
func (n *network) dial(port uint16) (net.Conn, error) {
	var known netip.Addr
	n.scanning.Lock()
	if forward := n.forwards[port]; forward != nil {
		known = forward.target.address.Addr()
	}
	n.scanning.Unlock()
	var failure error
	for _, address := range []netip.Addr{known, netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()} {
		if !address.IsLoopback() {
			continue
		}
		conn, err := n.sockets.dial(netip.AddrPortFrom(address, port))
		if err == nil {
			return conn, nil
		}
		failure = cmp.Or(failure, err)
	}
	return nil, fmt.Errorf("connect to port %d in the sandbox: %w", port, failure)
}

func (n *network) close() {
	n.end()
	n.scan()
	n.work.Wait()
	n.sockets.close()
}
