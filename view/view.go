// Package view is the terminal screen of zettcode: an ordinary client of the SDK.
package view

import (
	"context"
	"errors"

	"github.com/zettcode/zettcode"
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

// Run shows the screen until the user leaves or ctx ends.
func Run(ctx context.Context, options Options) error {
	return ErrNoTerminal
}
