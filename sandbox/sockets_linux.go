package sandbox

import (
	"net"
	"net/netip"
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// socketSource makes TCP sockets that belong to another network namespace.
type socketSource struct {
	// user is nil if that namespace needs no other user namespace.
	user, network *os.File

	mu sync.Mutex
	// spare has unused sockets by family, since making one costs a fork. It is nil after close.
	spare map[int][]int
}

func (s *socketSource) socket(family int) (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spare == nil {
		return nil, net.ErrClosed
	}
	if len(s.spare[family]) == 0 {
		made, err := s.make(family)
		if err != nil {
			return nil, err
		}
		s.spare[family] = made
	}
	socket := s.spare[family][0]
	s.spare[family] = s.spare[family][1:]
	return os.NewFile(uintptr(socket), "socket"), nil
}

// listen listens on a free port of every address.
func (s *socketSource) listen() (net.Listener, error) {
	socket, err := s.socket(unix.AF_INET)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	if err := unix.Listen(int(socket.Fd()), unix.SOMAXCONN); err != nil {
		return nil, err
	}
	return net.FileListener(socket)
}

func (s *socketSource) dial(address netip.AddrPort) (net.Conn, error) {
	family, target := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())})
	if address.Addr().Is4() {
		family, target = unix.AF_INET, &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
	}
	socket, err := s.socket(family)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	// On a loopback this waits only for a server whose queue is full.
	_ = unix.SetsockoptTimeval(int(socket.Fd()), unix.SOL_SOCKET, unix.SO_SNDTIMEO, &unix.Timeval{Sec: 2})
	for err = unix.EINTR; err == unix.EINTR; { //nolint:errorlint // a bare errno
		err = unix.Connect(int(socket.Fd()), target)
	}
	if err != nil {
		return nil, err
	}
	return net.FileConn(socket)
}

func (s *socketSource) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sockets := range s.spare {
		closeDescriptors(sockets)
	}
	s.spare = nil
}

func closeDescriptors(descriptors []int) {
	for _, descriptor := range descriptors {
		_ = unix.Close(descriptor)
	}
}

// make has a child enter the namespaces, which a process with threads may not do. The child shares our descriptors,
// and puts the sockets at numbers that are reserved for them. So no helper program is needed, also not by one that embeds the SDK.
func (s *socketSource) make(family int) (sockets []int, err error) {
	const batch = 16
	defer func() {
		if err != nil {
			closeDescriptors(sockets)
		}
	}()
	for range batch {
		reserved, err := unix.FcntlInt(s.network.Fd(), unix.F_DUPFD_CLOEXEC, 3)
		if err != nil {
			return sockets, err
		}
		sockets = append(sockets, reserved)
	}
	namespaces := []uintptr{s.network.Fd()}
	if s.user != nil {
		namespaces = []uintptr{s.user.Fd(), s.network.Fd()}
	}

	// The child has no runtime to handle a signal with.
	var all, before unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	runtime.LockOSThread()
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &all, &before)
	child, errno := forkSocketMaker(namespaces, uintptr(family), sockets)
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
	runtime.UnlockOSThread()
	if errno != 0 {
		return sockets, os.NewSyscallError("fork", errno)
	}
	var status unix.WaitStatus
	for err = unix.EINTR; err == unix.EINTR; { //nolint:errorlint // a bare errno
		_, err = unix.Wait4(int(child), &status, unix.WALL, nil)
	}
	if err == nil && status != 0 {
		err = os.NewSyscallError("make a socket in the namespace", syscall.Errno(status.ExitStatus()))
	}
	return sockets, err
}

// forkSocketMaker returns only in the parent. The child may do nothing but raw system calls: it must not allocate or grow its stack.
//
//go:nosplit
//go:norace
//go:noinline
func forkSocketMaker(namespaces []uintptr, family uintptr, reserved []int) (child uintptr, errno syscall.Errno) {
	child, _, errno = syscall.RawSyscall6(unix.SYS_CLONE, unix.CLONE_FILES, 0, 0, 0, 0, 0)
	if child != 0 || errno != 0 {
		return child, errno
	}
	for i := 0; i < len(namespaces) && errno == 0; i++ {
		_, _, errno = syscall.RawSyscall6(unix.SYS_SETNS, namespaces[i], 0, 0, 0, 0, 0)
	}
	for i := 0; i < len(reserved) && errno == 0; i++ {
		var socket uintptr
		socket, _, errno = syscall.RawSyscall6(unix.SYS_SOCKET, family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0, 0, 0, 0)
		if errno == 0 {
			_, _, errno = syscall.RawSyscall6(unix.SYS_DUP3, socket, uintptr(reserved[i]), unix.O_CLOEXEC, 0, 0, 0)
			_, _, _ = syscall.RawSyscall6(unix.SYS_CLOSE, socket, 0, 0, 0, 0, 0)
		}
	}
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, uintptr(errno), 0, 0, 0, 0, 0)
	}
}
