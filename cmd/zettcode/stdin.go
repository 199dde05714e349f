package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/zettcode/zettcode/internal/plain"
)

const (
	maxInput = 32 << 20
	// stdinTimeout is for callers that leave stdin open and never write to it.
	stdinTimeout = 3 * time.Second
)

// readPipe returns all of stdin. Unless that is required, it gives up on a silent one.
func readPipe(ctx context.Context, required bool) ([]byte, error) {
	var (
		data  []byte
		began atomic.Bool
		slow  <-chan time.Time
	)
	ended := make(chan error, 1)
	go func() {
		input := bufio.NewReader(io.LimitReader(os.Stdin, maxInput+1))
		_, _ = input.Peek(1)
		began.Store(true)
		var err error
		data, err = io.ReadAll(input)
		ended <- err
	}()
	if !required {
		slow = time.After(stdinTimeout)
	}
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-slow:
			// In this order, since a command may write and end while it is looked for.
			if !inPipeline() && !began.Load() {
				notef(`No input arrived on stdin in %v, so the run goes on without it. Add "-" to wait for it.`, stdinTimeout)
				return nil, nil
			}
			notef("Waiting for the input on stdin to end. To run without it, add < %s", os.DevNull)
		case err := <-ended:
			if err != nil {
				return nil, fmt.Errorf("cannot read stdin: %w", err)
			}
			if len(data) > maxInput {
				return nil, usagef("the piped input is over 32 MB. Save it to a file and name the file in the prompt")
			}
			return data, nil
		}
	}
}

// inPipeline reports whether stdin is the output of a command that was started for this process. Only Linux tells.
func inPipeline() bool {
	stdin, err := os.Stdin.Stat()
	if err != nil || stdin.Mode()&os.ModeNamedPipe == 0 {
		return false
	}
	has := func(pid, descriptor string) bool {
		file, err := os.Stat("/proc/" + pid + "/fd/" + descriptor)
		return err == nil && os.SameFile(stdin, file)
	}
	self, shell := pastWrappers(strconv.Itoa(os.Getpid()))
	// Such a pipe feeds a whole loop or script, and may never end.
	if has(shell, "0") {
		return false
	}
	// The command of a "< <(…)" is a child of ours.
	nearby := slices.Concat(childrenOf(shell), childrenOf(self))
	return slices.ContainsFunc(nearby, func(pid string) bool { return has(pid, "1") || has(pid, "2") })
}

// pastWrappers returns a process, or the program such as timeout that stands in front of it, and the parent of that.
func pastWrappers(pid string) (outermost, parent string) {
	_, status, _ := strings.Cut(readProc(pid, "status"), "\nPPid:\t")
	parent, _, _ = strings.Cut(status, "\n")
	if plain.Listed("timeout time", strings.TrimSpace(readProc(parent, "comm"))) {
		return pastWrappers(parent)
	}
	return pid, parent
}

func childrenOf(pid string) []string { return strings.Fields(readProc(pid, "task/"+pid+"/children")) }

// readProc returns nothing for a process that has ended.
func readProc(pid, name string) string {
	data, _ := os.ReadFile("/proc/" + pid + "/" + name)
	return string(data)
}
