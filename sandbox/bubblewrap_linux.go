package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/zettcode/zettcode/internal/safefile"
)

func prepareBubblewrap(policy *Policy) (confiner, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("is not installed")
	}
	program = safefile.RealPath(program)
	if policy.resolved().rules.find(program).access.writes() {
		return nil, fmt.Errorf("lies where commands could replace it (%s)", program)
	}
	// In its own network namespace a command can have IP sockets either way.
	filter, err := socketFilter(true)
	if err != nil {
		return nil, err
	}
	return func(cmd *exec.Cmd, view view) error {
		source, sink, err := os.Pipe()
		if err != nil {
			return err
		}
		defer source.Close()
		_, err = sink.Write(filterBytes(filter))
		if err := errors.Join(err, sink.Close()); err != nil {
			return err
		}
		cmd.ExtraFiles = []*os.File{source}
		wrap(cmd, program, append(bubblewrapArgs(policy, view), "--seccomp", "3", "--chdir", safefile.RealPath(cmp.Or(cmd.Dir, ".")), "--"))
		return cmd.Start()
	}, nil
}

// bubblewrapArgs describes the command's view of the machine. It mounts only on what exists, so it leaves no placeholder.
// The command stays in our process group, without --new-session: the group has no terminal, and one signal ends it all.
func bubblewrapArgs(policy *Policy, view view) []string {
	args := []string{"--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"}
	if !policy.options.Network {
		args = append(args, "--unshare-net")
	}
	if os.Geteuid() == 0 {
		for _, capability := range fileCapabilities {
			args = append(args, "--cap-add", capability.name)
		}
	}

	rules := view.rules.existing()
	// A mount point cannot be renamed.
	for _, dir := range rules.pinnedDirs() {
		rules.set(dir, writable)
	}
	root := "--ro-bind"
	if rules["/"].access.writes() {
		root = "--bind"
	}
	args = append(args, root, "/", "/", "--dev", "/dev", "--proc", "/proc")

	var seal []string
	for _, rule := range rules.sorted() {
		switch {
		case rule.path == "/", rule.access == hidden && rules.above(rule.path).access == hidden:
		case rule.access.writes():
			args = append(args, "--bind", rule.path, rule.path)
		case rule.access != hidden:
			args = append(args, "--ro-bind", rule.path, rule.path)
		case isDir(rule.path):
			args = append(args, "--tmpfs", rule.path)
			seal = append(seal, "--remount-ro", rule.path) // after the mounts inside it
		default:
			// The mount allows no devices, so opening the file is denied.
			args = append(args, "--ro-bind", "/dev/null", rule.path)
		}
	}
	return append(args, seal...)
}
