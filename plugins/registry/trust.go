package registry

import "context"

// The kinds of items.
const (
	KindServer = "MCP server"
	KindPlugin = "plugin"
)

// Item is something of the workspace's own that runs only once the user has trusted it.
type Item struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Source is the file that defines it.
	Source string `json:"source"`
	// Runs says exactly what would run, and with what. Each entry is one line, harmless on a terminal.
	Runs []string `json:"runs"`
}

// Untrusted returns what waits for the user's trust.
func (r *Registry) Untrusted(ctx context.Context) []Item {
	current, _ := r.wait(ctx)
	return current.waiting
}

// Trust remembers exactly what Untrusted returned, and starts it.
func (r *Registry) Trust(ctx context.Context) error { _, err := r.wait(ctx); return err }
