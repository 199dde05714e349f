// Package view is the terminal screen of zettcode: an ordinary client of the SDK.
//
// One goroutine, the [loop], owns all state. It takes an event, then paints a
// frame that is computed from the state. Slow work runs elsewhere and posts its outcome to the loop.
package view

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	xterm "golang.org/x/term"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
)

// ErrNoTerminal means that the screen cannot open because input or output is not a terminal.
var ErrNoTerminal = errors.New(`the screen needs a terminal; in a script or a pipe, use: zettcode run "PROMPT"`)

// Options say how the screen gets its client.
type Options struct {
	// Open builds the client, with the screen's own options on top of the caller's.
	Open func(extra ...zettcode.Option) (*zettcode.Client, error)
	// ConfigPath is where the set-up panel saves the first model.
	ConfigPath string
}

// Run shows the screen until the user leaves, ctx ends or the process is told to stop.
func Run(ctx context.Context, options Options) error {
	if !xterm.IsTerminal(int(os.Stdin.Fd())) || !xterm.IsTerminal(int(os.Stdout.Fd())) {
		return ErrNoTerminal
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP, os.Interrupt)
	defer stop()
	return run(ctx, options, "", os.Stdout)
}

func run(ctx context.Context, options Options, device string, stdout io.Writer) (err error) {
	a := &app{loop: newLoop(ctx)}
	open := func() (err error) {
		a.client, err = options.Open(zettcode.WithTitles(), zettcode.WithApprovalHandler(a.approve), zettcode.WithQuestionHandler(a.ask))
		return err
	}
	defer func() {
		a.close() // The terminal comes back first, also in a panic.
		if a.client != nil {
			err = errors.Join(err, a.client.Close())
		}
		a.workers.Wait()
		if a.chat != nil && a.chat.used {
			fmt.Fprintf(stdout, "To go on with this session: zettcode -r %s\n", a.chat.session.ID())
		}
	}()
	if err := open(); err != nil && !errors.Is(err, config.ErrNoModel) {
		return err
	}
	if err := a.open(device); err != nil {
		return fmt.Errorf("%w (%w)", ErrNoTerminal, err)
	}
	if a.client == nil {
		if saved, err := setUp(a.loop, options.ConfigPath); !saved {
			return err
		}
		if err := open(); err != nil {
			return err
		}
	}
	a.start()
	return a.run(a)
}
