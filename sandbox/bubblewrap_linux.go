package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"time"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/zettcode/zettcode/internal/safefile"
)

// bubblewrapJail has bubblewrap make namespaces once, and starts each command in them.
type bubblewrapJail struct {
	policy *Policy
	// nsenter is empty for root.
	bwrap, nsenter string
	landlock       int
	filter         []bpf.RawInstruction
	privateNetwork bool
}

func prepareBubblewrap(policy *Policy) (confinement, error) {
	return prepareBubblewrapWith(policy, landlockVersion())
}

func prepareBubblewrapWith(policy *Policy, landlockVersion int) (c confinement, err error) {
	b := &bubblewrapJail{policy: policy, landlock: landlockVersion, privateNetwork: !policy.options.Network}
	if b.bwrap, err = trustedProgram(policy, "bwrap"); err != nil {
		return c, err
	}
	if os.Geteuid() != 0 {
		if b.nsenter, err = trustedProgram(policy, "nsenter"); err != nil {
			return c, fmt.Errorf("needs nsenter of util-linux, which %w", err)
		}
	}
	unixSockets := b.landlock >= landlockWithUnixSockets
	b.filter, err = socketFilter(true, unixSockets)
	return confinement{start: b.start, proxy: true, loopback: true, unixSockets: unixSockets, guards: guardsExisting}, err
}

func trustedProgram(policy *Policy, name string) (string, error) {
	program, err := exec.LookPath(name)
	if err != nil {
		return "", errors.New("is not installed")
	}
	if resolved := safefile.RealPath(program); policy.resolved().rules.find(resolved).access.writes() {
		return "", fmt.Errorf("lies where commands could replace it (%s)", resolved)
	}
	return safefile.RealPath(program), nil
}

func (b *bubblewrapJail) start(l launch) error {
	shared, err := b.namespacesOf(l.session, l.cmd.Env)
	if err != nil {
		return fmt.Errorf("set up the sandbox: %w", err)
	}
	view, err := shared.view(b, mountsFor(l.view))
	if err != nil {
		return fmt.Errorf("set up the sandbox: %w", err)
	}
	if shared.network != nil {
		l.useProxy(shared.network.admit())
	}
	l.cmd.Dir = safefile.RealPath(l.cmd.Dir)
	if b.nsenter == "" {
		return view.thread.do(l.cmd.Start)
	}
	// The directory of nsenter's own option would lie in our mount namespace, with all of the host below its parents.
	changeDirLater(l.cmd)
	if l.terminal != nil {
		return b.startInTerminal(l, view)
	}
	view.enterWith(b.nsenter, l.cmd)
	return view.thread.do(l.cmd.Start)
}

// startInTerminal has the shell take the terminal behind nsenter, which Ctrl-C would kill, and whose group has no id in the namespace.
func (b *bubblewrapJail) startInTerminal(l launch, view *mountView) error {
	setsid, err := trustedProgram(b.policy, "setsid")
	if err != nil {
		return fmt.Errorf("a terminal in the sandbox needs setsid of util-linux, which %w", err)
	}
	l.cmd.SysProcAttr.Setctty = false
	wrap(l.cmd, setsid, []string{"-c"})
	view.enterWith(b.nsenter, l.cmd)
	if err := view.thread.do(l.cmd.Start); err != nil {
		return err
	}
	master, err := l.terminal.master.SyscallConn()
	for deadline := time.Now().Add(10 * time.Second); err == nil && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		var leader uint32
		err = master.Control(func(descriptor uintptr) { leader, _ = unix.IoctlGetUint32(int(descriptor), unix.TIOCGSID) })
		if leader != 0 {
			l.terminal.leader = &os.Process{Pid: int(leader)}
			return nil
		}
	}
	return errors.Join(errors.New("the sandbox could not give the command its terminal"), err, l.cmd.Process.Kill(), l.cmd.Wait())
}

// namespacesOf makes a session's namespaces for its first command, and again if their holder was killed.
func (b *bubblewrapJail) namespacesOf(s *session, env []string) (*namespaces, error) {
	if s.namespaces != nil {
		if s.namespaces.holder.running() {
			return s.namespaces, nil
		}
		s.closeShared()
	}
	shared, listener, err := newNamespaces(b.bwrap, b.privateNetwork, s.running)
	if err != nil {
		return nil, err
	}
	s.namespaces = shared
	if shared.network != nil {
		s.mu.Lock()
		s.ports = shared.network
		s.mu.Unlock()
		s.serveProxy(listener, env)
	}
	return shared, nil
}

// restrict confines the calling thread, and so all that it starts. Commands cannot reach the thread itself, which has no id in their namespace.
func (b *bubblewrapJail) restrict(view *mountView, unmapped *os.File) error {
	if b.nsenter == "" {
		if err := errors.Join(view.join(), boundCapabilities()); err != nil {
			return err
		}
	}
	if unmapped != nil {
		for _, dir := range view.denied {
			closeToRoot(dir, unmapped)
		}
	}
	ruleset := noRuleset
	if b.landlock >= 2 {
		// The mounts guard the files. A domain of its own keeps a command out of the views of others, and from the host's unix sockets.
		config := landlock.Config{HandledAccessFS: ll.AccessFSRefer}
		if b.landlock >= landlockWithUnixSockets {
			config.HandledAccessFS, config.Scoped = ll.AccessFSRefer|ll.AccessFSResolveUnix, ll.ScopeAbstractUnixSocket
		}
		var err error
		if ruleset, _, err = config.NewRulesetFD(landlock.PathAccess(ll.AccessFSRefer, "/")); err != nil {
			return err
		}
		defer unix.Close(ruleset)
	}
	return restrictThread(ruleset, b.filter)
}

// mounts describe a command's view of the machine to bubblewrap.
type mounts struct {
	args []string
	// points are the paths that the rules mount on, and denied the directories among them that a user's rule closes.
	points, denied []string
}

// mountsFor mounts only on what exists, so it leaves no placeholder.
func mountsFor(view view) mounts {
	rules := maps.Clone(view.existing)
	// A mount point cannot be renamed.
	for _, dir := range rules.pinnedDirs() {
		rules.set(dir, writable)
	}
	root := "--ro-bind"
	if rules["/"].access.writes() {
		root = "--bind"
	}
	m := mounts{args: []string{root, "/", "/", "--dev", "/dev", "--proc", "/proc"}}

	var seal []string
	for _, rule := range rules.sorted() {
		switch {
		case rule.path == "/", rule.access == hidden && rules.above(rule.path).access == hidden:
			continue
		case rule.access.writes():
			m.args = append(m.args, "--bind", rule.path, rule.path)
		case rule.access != hidden:
			m.args = append(m.args, "--ro-bind", rule.path, rule.path)
		case isDir(rule.path):
			if view.restored[safefile.Fold(rule.path)] {
				// A rule denies it. Git would take the files of an empty directory for deleted, and tools fail on one that they cannot list.
				m.args, m.denied = append(m.args, "--perms", "0444"), append(m.denied, rule.path)
			}
			m.args = append(m.args, "--tmpfs", rule.path)
			seal = append(seal, "--remount-ro", rule.path) // after the mounts inside it
		default:
			// The mount allows no devices, so opening the file is denied.
			m.args = append(m.args, "--ro-bind", "/dev/null", rule.path)
		}
		m.points = append(m.points, rule.path)
	}
	m.args = append(m.args, seal...)
	return m
}
