// Package harness lets the model write tools of its own.
package harness

import (
	"github.com/zettcode/zettcode/plugins"
	"sync/atomic"
)

type Definition struct{ Name, Description, Path string }
type Plugin struct{ on atomic.Bool }

func New(host *plugins.Host, _ func(string) bool) *Plugin {
	p := &Plugin{}
	p.Use(host.Config.Harness.JIT)
	return p
}
func (*Plugin) Name() string          { return "harness" }
func (p *Plugin) On() bool            { return p.on.Load() }
func (p *Plugin) Use(on bool)         { p.on.Store(on) }
func (*Plugin) Defined() []Definition { return nil }
