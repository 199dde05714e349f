// Package hooks runs hooks that are programs, and knows the format of Claude Code's.
package hooks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/child"
	"github.com/zettcode/zettcode/tools"
)

const (
	// maxText is kept of what a hook says.
	maxText = 16 << 10
	// blockStatus is the exit status by which a hook objects.
	blockStatus = 2
	noReason    = "it gave no reason"
)

// Process is one run of a hook.
type Process struct {
	Args      []string
	Dir       string
	Variables map[string]string
	// Input is encoded as JSON for its standard input.
	Input   any
	Timeout time.Duration
	// TimeoutKey is the setting that raises the timeout.
	TimeoutKey string
}

// Outcome is what a hook printed, with keys hidden, and its exit status.
type Outcome struct {
	Stdout, Stderr string
	Status         int
}

// Run returns an error if the hook did not get to its end.
func (p Process) Run(ctx context.Context, host *plugins.Host) (Outcome, error) {
	var input bytes.Buffer
	encoder := json.NewEncoder(&input)
	encoder.SetEscapeHTML(false) // a hook may look for "&&" or ">" with grep
	if err := encoder.Encode(p.Input); err != nil {
		return Outcome{}, err
	}
	cmd := exec.Command(p.Args[0], p.Args[1:]...)
	cmd.Dir, cmd.Stdin = p.Dir, strings.NewReader(host.Secrets.RedactKeys(input.String()))
	// Python's cache files would change a plugin's folder, which then has to be trusted again.
	cmd.Env = append(child.Environment(host.Secrets, p.Variables), "PYTHONDONTWRITEBYTECODE=1")
	ctx, cancel := context.WithTimeoutCause(ctx, p.Timeout, fmt.Errorf("it did not end within %g s. Raise its %s", p.Timeout.Seconds(), p.TimeoutKey))
	defer cancel()
	output, err := child.Run(ctx, host, cmd)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{child.Text(host.Secrets, output.Stdout), child.Text(host.Secrets, output.Stderr), output.Status}, nil
}

// Failure is nil for the status 0.
func (o Outcome) Failure() error {
	switch reason := shorten(cmp.Or(o.Stderr, o.Stdout, noReason)); {
	case o.Status < 0:
		return fmt.Errorf("%s (killed by a signal)", reason)
	case o.Status > 0:
		return fmt.Errorf("%s (exit status %d)", reason, o.Status)
	}
	return nil
}

// Objection returns why a hook objects, by its exit status or by a decision in JSON, or else nothing.
func (o Outcome) Objection() string {
	answer, _ := o.answer()
	specific := answer.HookSpecificOutput
	switch {
	case specific.PermissionDecision == "deny" || answer.Decision == "block":
		return shorten(cmp.Or(specific.PermissionDecisionReason, answer.Reason, o.Stderr, noReason))
	case o.Status == blockStatus:
		return shorten(cmp.Or(o.Stderr, answer.Reason, o.Stdout, noReason))
	}
	return ""
}

func shorten(text string) string { return child.Cut(text, maxText) }

// Tagged marks a hook's words for the model.
func Tagged(plugin, text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("<hook plugin=%q>\n%s\n</hook>", plugin, shorten(text))
}

// AddTo adds a hook's words to a result once, since it may say the same for each file of a patch.
func AddTo(result *tools.Result, text string) {
	if !strings.Contains(result.Text, text) {
		result.Text += "\n\n" + text
	}
}
