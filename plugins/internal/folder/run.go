package folder

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/child"
)

const (
	// maxText is kept of a hook's output. At maxOutput the hook is killed.
	maxText   = 16 << 10
	maxOutput = 1 << 20
)

// runner runs a folder's hooks.
type runner struct {
	folder *Folder
	host   *plugins.Host
}

// run returns what a hook printed, or else why it failed.
func (r *runner) run(ctx context.Context, h hook, in *input) (string, error) {
	if err := cmp.Or(ctx.Err(), r.host.Context.Err(), r.folder.Verify()); err != nil {
		return "", err
	}
	cmd, err := r.command(h, *in)
	if err != nil {
		return "", err
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	defer context.AfterFunc(r.host.Context, func() { end(nil) })()
	stdout, stderr := &output{overflow: end}, &output{overflow: end}
	// What the hook leaves running could keep its output open.
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, stderr, 100*time.Millisecond
	release, err := r.host.Start(cmd)
	if err != nil {
		return "", err
	}
	defer release()
	defer context.AfterFunc(ctx, release)()
	defer time.AfterFunc(time.Duration(h.TimeoutSeconds)*time.Second, func() {
		end(fmt.Errorf("it did not end within %d s. Raise its timeout_seconds", h.TimeoutSeconds))
	}).Stop()

	switch err := cmd.Wait(); {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return r.text(stdout), nil
	default:
		return "", fmt.Errorf("%s (%w)", cmp.Or(r.text(stderr), r.text(stdout), "it gave no reason"), err)
	}
}

func (r *runner) command(h hook, in input) (*exec.Cmd, error) {
	settings := &r.host.Config
	in.Workspace, in.Settings = cmp.Or(in.Workspace, settings.Workspace), map[string]any{}
	for name, table := range settings.Plugins.Settings {
		if strings.EqualFold(name, r.folder.Name()) && table != nil {
			in.Settings = table
		}
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // a hook may look for "&&" or ">" with grep
	if err := encoder.Encode(in); err != nil {
		return nil, err
	}
	cmd := exec.Command("sh", "-c", h.Command)
	cmd.Dir, cmd.Stdin = in.Workspace, strings.NewReader(r.host.Secrets.RedactKeys(encoded.String()))
	cmd.Env = child.Environment(r.host.Secrets, map[string]string{
		dirVariable: r.folder.Dir.Path, "ZETTCODE_PATH": in.Path,
		// Python's cache files would change the folder, which then has to be trusted again.
		"PYTHONDONTWRITEBYTECODE": "1",
	})
	return cmd, nil
}

// text hides the keys before it cuts, which could leave half of one.
func (r *runner) text(o *output) string {
	text := strings.TrimSpace(r.host.Secrets.Redact(plain.Decode(o.data)))
	if len(text) > maxText {
		return fmt.Sprintf("%s\n[… %d bytes cut here]", plain.Head(text, maxText), len(text)-maxText)
	}
	return text
}

// output collects what a hook prints, up to a limit.
type output struct {
	data     []byte
	overflow func(cause error)
}

func (o *output) Write(data []byte) (int, error) {
	if len(o.data)+len(data) > maxOutput {
		o.overflow(fmt.Errorf("it printed more than %d MB", maxOutput>>20))
	} else {
		o.data = append(o.data, data...)
	}
	return len(data), nil
}
