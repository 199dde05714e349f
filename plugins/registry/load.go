package registry

import "slices"

type found struct{}

func (r *Registry) disabled(name string) bool {
	return slices.Contains(r.host.Config.Plugins.Disable, name)
}

func (r *Registry) start() {
	var all []*loaded
	next := &state{}
	list := r.options.Before
	if r.host.Config.Plugins.Enabled {
		list = slices.Concat(list, r.options.After)
	}
	for _, plugin := range list {
		if p := (&loaded{name: plugin.Name()}); !r.disabled(p.name) {
			p.err = p.guard(func() (err error) { p.Features, err = plugin.Load(r.host); return err })
			if r.fail(p.err); p.err == nil {
				r.plugins[p.name], all, next.names = p, append(all, p), append(next.names, p.name)
			}
		}
	}
	next.features = r.merge(all)
	r.current.Store(next)
}

func (r *Registry) unload() {
	r.loading.Lock()
	defer r.loading.Unlock()
	for _, p := range r.plugins {
		if p.Close != nil {
			r.fail(p.guard(func() error { p.Close(); return nil }))
		}
	}
}
