package registry

import (
	"context"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/plugins/internal/agentsmd"
)

// Reload reads every file again, as at the start. What has changed needs trust again. A server that is gone or has
// changed ends after the calls that it is answering, one that has failed starts again, and the others run on.
// The plugins of [Options] stay as they are.
func (r *Registry) Reload(ctx context.Context) error {
	if _, err := r.wait(ctx); err != nil {
		return err
	}
	r.loading.Lock()
	defer r.loading.Unlock()
	if err := r.host.Context.Err(); err != nil {
		return err
	}
	r.failures.clear()
	r.merger.tools.forget()
	r.loader.forget(func(key cacheKey) bool {
		return key.origin != before && key.origin != after && key.origin != r.harness.Name()
	})
	defer r.servers.RestartFailed()
	return logging.Recover(r.host.Context, func() error { r.read(); return nil })
}

// ReloadInstructions reads AGENTS.md and the other files of instructions again, unless the first load is still under way.
func (r *Registry) ReloadInstructions() {
	if r.current.Load() == nil || !r.host.Config.AgentsMD.Enabled {
		return
	}
	r.loading.Lock()
	defer r.loading.Unlock()
	if r.host.Context.Err() != nil || r.trust == nil {
		return
	}
	r.loader.instructions = r.newFinder()
	r.loader.forget(func(key cacheKey) bool { return key.origin == agentsmd.Name })
	r.load()
}
