package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// mostMountViews bounds the mount namespaces that a session keeps: for its workspace, plan mode and subagents.
const mostMountViews = 8

// namespace is an open namespace, with the option of nsenter for its kind.
type namespace struct {
	option string
	file   *os.File
}

// namespaces are those that the commands of a session share: user, process, IPC and, unless it is the host's, network.
// They end with the holder, which is their first process.
type namespaces struct {
	holder *holder
	// user is nil for root, which needs none.
	user, pid *os.File
	all       []namespace
	network   *network
	// views are in the order of their last use.
	views []*mountView
	// mountTable signals a change of the host's mounts. A new one would be writable in the views that exist.
	mountTable int
}

// newNamespaces also returns the listener for the proxy, if the network is private.
func newNamespaces(bwrap string, privateNetwork bool, running func() []*Process) (_ *namespaces, proxy net.Listener, err error) {
	args := []string{"--unshare-pid", "--as-pid-1", "--unshare-ipc", "--ro-bind", "/", "/"}
	kinds := []string{"ipc", "pid"}
	if privateNetwork {
		args, kinds = append(args, "--unshare-net"), append(kinds, "net")
	}
	if os.Geteuid() != 0 {
		args, kinds = append(args, "--unshare-user"), append(kinds, "user")
	}
	n := &namespaces{mountTable: -1}
	if n.holder, err = startHolder(bwrap, args); err != nil {
		return nil, nil, err
	}
	defer func() {
		if err != nil {
			n.close()
		}
	}()
	files := map[string]*os.File{}
	for _, kind := range kinds {
		if files[kind], err = n.holder.open("ns/" + kind); err != nil {
			return nil, nil, err
		}
		n.all = append(n.all, namespace{kind, files[kind]})
	}
	n.user, n.pid = files["user"], files["pid"]
	// Not an os.File, whose poller would take the signal.
	if n.mountTable, err = unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
		return nil, nil, err
	}
	if privateNetwork {
		n.network, proxy, err = newNetwork(&socketSource{user: n.user, network: files["net"], spare: map[int][]int{}}, n.holder.pid, running)
	}
	return n, proxy, err
}

// view returns a mount namespace with these mounts. Making one takes milliseconds, so it is kept for as long as a new one would be the same.
func (n *namespaces) view(b *bubblewrapJail, mounts mounts) (*mountView, error) {
	if changed, _ := unix.Poll([]unix.PollFd{{Fd: int32(n.mountTable), Events: unix.POLLPRI}}, 0); changed != 0 {
		n.dropViews(len(n.views))
	}
	if i := slices.IndexFunc(n.views, func(v *mountView) bool { return slices.Equal(v.args, mounts.args) }); i >= 0 {
		view := n.views[i]
		n.views = slices.Delete(n.views, i, i+1)
		if view.intact() {
			n.views = append(n.views, view)
			return view, nil
		}
		view.close()
	}
	view, err := n.newView(b, mounts)
	if err != nil {
		return nil, err
	}
	n.views = append(n.views, view)
	n.dropViews(max(len(n.views)-mostMountViews, 0))
	return view, nil
}

func (n *namespaces) dropViews(oldest int) {
	for _, view := range n.views[:oldest] {
		view.close()
	}
	n.views = slices.Delete(n.views, 0, oldest)
}

func (n *namespaces) close() {
	n.dropViews(len(n.views))
	if n.network != nil {
		n.network.close()
	}
	n.holder.close()
	for _, namespace := range n.all {
		_ = namespace.file.Close()
	}
	_ = unix.Close(n.mountTable)
}

// mountView is a mount namespace, and the thread that starts commands in it.
type mountView struct {
	mounts
	root, namespace *os.File
	// enter has all that a command must enter.
	enter []namespace
	// One thread starts them all, so they are in one Landlock domain and reach each other's unix sockets.
	thread *thread
}

func (n *namespaces) newView(b *bubblewrapJail, mounts mounts) (_ *mountView, err error) {
	args, files := []string{"--pidns", "4"}, []*os.File{n.pid}
	if n.user != nil {
		args, files = append(args, "--userns", "5"), append(files, n.user)
	}
	holder, err := startHolder(b.bwrap, append(args, mounts.args...), files...)
	if err != nil {
		return nil, err
	}
	defer holder.close()
	v := &mountView{mounts: mounts}
	defer func() {
		if err != nil {
			v.close()
		}
	}()
	if v.root, err = holder.open("root"); err != nil {
		return nil, err
	}
	if v.namespace, err = holder.open("ns/mnt"); err != nil {
		return nil, err
	}
	v.enter, v.thread = append(slices.Clone(n.all), namespace{"mount", v.namespace}), newThread()
	var unmapped *os.File
	if n.user == nil && len(mounts.denied) > 0 {
		unmapped = withoutRoot(b.bwrap)
		defer unmapped.Close()
	}
	return v, v.thread.do(func() error { return b.restrict(v, unmapped) })
}

// intact reports whether every mount is still in place. One falls off when its file is replaced from outside, as git does with its config.
func (v *mountView) intact() bool {
	return !slices.ContainsFunc(v.points, func(path string) bool {
		var status unix.Statx_t
		err := unix.Statx(int(v.root.Fd()), "."+path, unix.AT_SYMLINK_NOFOLLOW, 0, &status)
		return err != nil || status.Attributes&unix.STATX_ATTR_MOUNT_ROOT == 0
	})
}

// join moves the calling thread, or for the processes its children, into the namespaces. Only root can.
func (v *mountView) join() error {
	if err := unix.Unshare(unix.CLONE_FS); err != nil {
		return err
	}
	for _, namespace := range v.enter {
		if err := unix.Setns(int(namespace.file.Fd()), 0); err != nil {
			return fmt.Errorf("enter the %s namespace: %w", namespace.option, err)
		}
	}
	return nil
}

// enterWith has nsenter take a shell into the namespaces, which a process with threads may not do for a user namespace.
func (v *mountView) enterWith(nsenter string, cmd *exec.Cmd) {
	args := []string{"--preserve-credentials"}
	for _, namespace := range v.enter {
		args = append(args, "--"+namespace.option+"=/proc/self/fd/"+strconv.Itoa(3+len(cmd.ExtraFiles)))
		cmd.ExtraFiles = append(cmd.ExtraFiles, namespace.file)
	}
	wrap(cmd, nsenter, append(args, "--"))
}

func (v *mountView) close() {
	if v.thread != nil {
		v.thread.close()
	}
	_, _ = v.root.Close(), v.namespace.Close()
}
