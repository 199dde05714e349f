package sandbox

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/chans"
	"github.com/zettcode/zettcode/internal/plain"
)

// holderScript says that it runs, reaps orphans, and ends with its input, however that ends. No command can kill it for good.
const holderScript = `trap '' HUP INT QUIT TERM; printf @; until (read -r _; exit 0); do :; done`

// holder is an idle shell in namespaces that bubblewrap has made.
type holder struct {
	pid   int
	group group
	input *os.File
	ended chan struct{}
}

// startHolder returns when the namespaces are ready. The files become the descriptors from 4 on.
func startHolder(bwrap string, args []string, files ...*os.File) (*holder, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer output.Close()

	// A process cannot trace, or look through /proc into, one with a capability that it lacks. This one allows next to nothing.
	cmd := exec.Command(bwrap, slices.Concat(args, []string{"--cap-drop", "ALL", "--cap-add", "CAP_SETFCAP", "--info-fd", "3", "--", "/bin/sh", "-c", holderScript, "zettcode-sandbox"})...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", []string{}, time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = stdin, stdout, &stderr, append([]*os.File{stdout}, files...)
	detach(cmd)
	if err := errors.Join(cmd.Start(), stdout.Close()); err != nil {
		return nil, errors.Join(err, input.Close())
	}
	h := &holder{group: group(cmd.Process.Pid), input: input, ended: make(chan struct{})}
	go func() {
		defer close(h.ended)
		awaitExit(cmd.Process.Pid)
		_ = cmd.Wait() // what it printed tells more
	}()

	_ = output.SetReadDeadline(time.Now().Add(10 * time.Second))
	if h.pid, err = readHolderPid(output); err != nil {
		h.close()
		return nil, errors.New(cmp.Or(plain.Line(stderr.String(), 200), err.Error()))
	}
	return h, nil
}

// readHolderPid reads what bubblewrap says about its child, up to the shell's mark.
func readHolderPid(output io.Reader) (int, error) {
	text, err := bufio.NewReader(output).ReadString('@')
	if err != nil {
		return 0, err
	}
	var info struct {
		Pid int `json:"child-pid"`
	}
	err = json.Unmarshal([]byte(strings.TrimSuffix(text, "@")), &info)
	return info.Pid, err
}

// open opens a file of the holder's directory in /proc.
func (h *holder) open(name string) (*os.File, error) {
	return os.Open(fmt.Sprintf("/proc/%d/%s", h.pid, name))
}

func (h *holder) running() bool { return !chans.IsClosed(h.ended) }

func (h *holder) close() {
	_ = h.input.Close()
	select {
	case <-h.ended:
	case <-time.After(time.Second):
		h.group.end(0) // it was stopped, or is stuck
	}
}
