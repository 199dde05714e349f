package registry

import (
	"context"

	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/prompt"
)

// expander runs a prompt file's inline commands once the user has trusted them. Those in zettcode's own directories at home need no trust.
func (r *Registry) expander() prompt.Expander {
	// request needs r.loading.
	request := func(t prompt.Template) bool {
		item := Item{Kind: KindPrompt, Name: "/" + t.Name, Source: t.Path}
		for _, command := range t.Commands() {
			item.Runs = append(item.Runs, "runs "+command)
		}
		switch {
		case len(item.Runs) == 0:
		case !r.host.Config.Plugins.Enabled:
			r.loader.finder.Unused(t.Path, "inline commands", "plugins.enabled is false")
			return false
		case t.Location.InWorkspace():
			return r.trust.request(item)
		case t.Location.Foreign:
			return r.trust.requestIn(everywhere, item)
		}
		return true
	}
	return prompt.Expander{
		Host:   r.host,
		Review: func(t prompt.Template) { request(t) },
		Trusted: func(ctx context.Context, t prompt.Template) bool {
			trusted := r.requestTrust(ctx, func() bool { return request(t) })
			if !trusted && r.host.Config.Plugins.Enabled {
				r.host.Notify("The commands in /" + t.Name + " are not run until you trust them, with /trust or --trust.")
			}
			return trusted
		},
	}
}

// trustsModel reports whether a repository's agent may send its work to a model, which may be another vendor's. It needs r.loading.
func (r *Registry) trustsModel(agent plugins.Agent, path string) bool {
	return r.trust.request(Item{Kind: KindAgent, Name: agent.Name, Source: path, Runs: []string{"works with the model " + agent.Model}})
}
