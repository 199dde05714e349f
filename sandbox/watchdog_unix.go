//go:build unix

package sandbox

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"
)

// watchdogScript reads the list of groups, a line for each change. Its input ends when we do, however that happens.
const watchdogScript = `trap '' HUP INT TERM; while read -r line; do groups=$line; done; for group in $groups; do kill -s KILL -- "-$group"; done`

// watchdog is a small shell that kills our groups if we die. It starts with the first group.
type watchdog struct {
	mu     sync.Mutex
	groups []group
	cmd    *exec.Cmd
	pipe   *os.File
}

func (w *watchdog) watch(leader *os.Process) (group, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = append(w.groups, group(leader.Pid))
	if err := w.update(); err != nil {
		w.groups = w.groups[:len(w.groups)-1]
		return 0, err
	}
	return group(leader.Pid), nil
}

func (w *watchdog) forget(g group) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if i := slices.Index(w.groups, g); i >= 0 {
		w.groups = slices.Delete(w.groups, i, i+1)
	}
	_ = w.update() // the next start tries again, and reports
}

func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.kill()
}

// update sends the list, to a new watchdog if there is none or it does not listen.
func (w *watchdog) update() error {
	if w.cmd != nil && w.send() == nil {
		return nil
	}
	w.kill()
	input, pipe, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	cmd := &exec.Cmd{Path: "/bin/sh", Args: []string{"sh", "-c", watchdogScript, "zettcode-watchdog"}, Dir: "/", Env: []string{}, Stdin: input}
	detach(cmd)
	if err := cmd.Start(); err != nil {
		_ = pipe.Close()
		return err
	}
	w.cmd, w.pipe = cmd, pipe
	return w.send()
}

func (w *watchdog) send() error {
	var line []byte
	for _, g := range w.groups {
		line = append(strconv.AppendInt(line, int64(g), 10), ' ')
	}
	_ = w.pipe.SetWriteDeadline(time.Now().Add(5 * time.Second))
	_, err := w.pipe.Write(append(line, '\n'))
	return err
}

// kill ends the watchdog before it can act on its list.
func (w *watchdog) kill() {
	if w.cmd == nil {
		return
	}
	_ = w.cmd.Process.Kill()
	_ = w.cmd.Wait()
	_ = w.pipe.Close()
	w.cmd, w.pipe = nil, nil
}
