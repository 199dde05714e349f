package child

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/plugins"
)

// maxOutput is how much a program may print to one stream before it is killed.
const maxOutput = 1 << 20

// Output is what a program has left.
type Output struct {
	Stdout, Stderr []byte
	// Status is its exit status, or -1 after a signal.
	Status int
}

// Run runs a program to its end. The error says why it did not start, or was killed.
func Run(ctx context.Context, host *plugins.Host, cmd *exec.Cmd) (Output, error) {
	if err := cmp.Or(ctx.Err(), host.Context.Err()); err != nil {
		return Output{}, err
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	defer context.AfterFunc(host.Context, func() { end(nil) })()
	stdout, stderr := &buffer{overflow: end}, &buffer{overflow: end}
	// What the program leaves running could keep its output open.
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, stderr, 100*time.Millisecond
	release, err := host.Start(cmd)
	if err != nil {
		return Output{}, err
	}
	defer release()
	defer context.AfterFunc(ctx, release)()

	err = cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return Output{stdout.data, stderr.data, cmd.ProcessState.ExitCode()}, cmp.Or(context.Cause(ctx), err)
}

// Text returns output with its secrets masked.
func Text(hidden *secrets.Set, output []byte) string {
	return strings.TrimSpace(hidden.Redact(plain.Decode(output)))
}

// Cut keeps limit bytes of a text, and says how many it drops. Mask secrets first, or it could leave half of one.
func Cut(text string, limit int) string {
	if len(text) > limit {
		return fmt.Sprintf("%s\n[… %d bytes cut here]", plain.Head(text, limit), len(text)-limit)
	}
	return text
}

// buffer collects what a program prints, up to a limit.
type buffer struct {
	data     []byte
	overflow func(cause error)
}

func (b *buffer) Write(data []byte) (int, error) {
	if len(b.data)+len(data) > maxOutput {
		b.overflow(fmt.Errorf("it printed more than %d MB", maxOutput>>20))
	} else {
		b.data = append(b.data, data...)
	}
	return len(data), nil
}
