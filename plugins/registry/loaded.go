package registry

import (
	"context"
	"fmt"
	"sync"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/plugins"
)

// loaded is a plugin after its Load.
type loaded struct {
	name string
	plugins.Features
	// ctx says where the stacks of its panics go.
	ctx context.Context

	mu sync.Mutex
	// panics has the error of each, by its message, so that one which recurs at every call leaves one file.
	panics map[string]error
}

// call runs a plugin's code. Its error, or its panic, comes back with the plugin's name.
func (p *loaded) call(run func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = p.panicked(value)
		}
		if err != nil {
			err = fmt.Errorf("plugin %s: %w", p.name, err)
		}
	}()
	return run()
}

func (p *loaded) panicked(value any) error {
	message := fmt.Sprint(value)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.panics[message] == nil {
		p.panics[message] = logging.Panic(p.ctx, value)
	}
	return p.panics[message]
}
