// Package update looks for a newer version, at most once a day and without ever being in the way.
package update

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/mod/semver"

	"github.com/zettcode/zettcode/internal/safefile"
)

// Check is a check in the background. A nil one is off.
type Check struct {
	current string
	latest  atomic.Pointer[string]
	cancel  context.CancelFunc
	done    chan struct{}
}

// cachedResult is what a check leaves in its file.
type cachedResult struct {
	Checked time.Time `json:"checked"`
	Latest  string    `json:"latest"`
}

// Start begins a check of a module, whose result is kept in file. It fails silently.
func Start(module, current, file string) *Check {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	c := &Check{current: current, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		defer cancel()
		c.run(ctx, module, file)
	}()
	return c
}

func (c *Check) run(ctx context.Context, module, file string) {
	var last cachedResult
	if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &last) == nil {
		c.latest.Store(new(last.Latest))
	}
	if time.Since(last.Checked).Abs() < 24*time.Hour || os.MkdirAll(filepath.Dir(file), 0o700) != nil {
		return
	}
	list := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Version}}", module+"@latest")
	// Away from the workspace, whose go.mod could redirect the module.
	list.Dir, list.WaitDelay = filepath.Dir(file), 50*time.Millisecond
	list.Env = append(os.Environ(), "GOFLAGS=-mod=mod", "GOWORK=off", "GOTOOLCHAIN=local", "GIT_TERMINAL_PROMPT=0")
	if output, err := list.Output(); err == nil {
		last.Latest = strings.TrimSpace(string(output))
		c.latest.Store(new(last.Latest))
	}
	last.Checked = time.Now()
	if data, err := json.Marshal(last); err == nil {
		_ = safefile.Write(file, data, 0o600)
	}
}

// Newer returns the latest version, if it is known and newer than the running one.
func (c *Check) Newer() string {
	if c == nil {
		return ""
	}
	if latest := c.latest.Load(); latest != nil && semver.IsValid(c.current) && semver.Compare(*latest, c.current) > 0 {
		return *latest
	}
	return ""
}

// Stop ends the check.
func (c *Check) Stop() {
	if c != nil {
		c.cancel()
		<-c.done
	}
}
