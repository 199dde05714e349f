// Package harness lets the model write tools of its own, in Python, and keeps them for later sessions.
package harness

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/source"
	"github.com/zettcode/zettcode/tools"
)

// maxTools bounds the tools that go into every request.
const maxTools = 64

// Plugin is the plugin "harness". It reads nothing while it is off.
type Plugin struct {
	host  *plugins.Host
	taken func(name string) bool
	on    atomic.Bool

	mu sync.Mutex
	// offered is nil when the directory has to be read again.
	offered []tools.Tool
}

// New returns the plugin. Taken reports whether another plugin has a tool of that name.
func New(host *plugins.Host, taken func(name string) bool) *Plugin {
	p := &Plugin{host: host, taken: taken}
	p.on.Store(host.Config.Harness.JIT)
	return p
}

// Name returns "harness".
func (*Plugin) Name() string { return "harness" }

// Load returns the plugin's features.
func (p *Plugin) Load(*plugins.Host) (plugins.Features, error) {
	return plugins.Features{Tools: p.tools}, nil
}

// On reports whether the tools are offered.
func (p *Plugin) On() bool { return p.on.Load() }

// Use offers the tools as they are now saved, or withdraws them.
func (p *Plugin) Use(on bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.on.Store(on)
	p.offered = nil
}

// Defined returns the saved tools, by name.
func (p *Plugin) Defined() (defined []plugins.HarnessTool) {
	for _, s := range p.saved() {
		defined = append(defined, plugins.HarnessTool{Name: s.name, Description: s.Description, Path: p.path(s.name)})
	}
	return defined
}

func (p *Plugin) path(name string) string { return filepath.Join(p.host.Config.HarnessDir, name+".py") }

func (p *Plugin) tools(context.Context) []tools.Tool {
	if !p.On() {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.offered == nil {
		p.offered = []tools.Tool{p.defineTool()}
		for _, s := range p.saved() {
			p.offered = append(p.offered, s.tool())
		}
	}
	return p.offered
}

func (p *Plugin) saved() (scripts []*script) {
	report := func(err error) { p.host.Notify("A tool of the harness is left out: " + err.Error()) }
	dir := source.Dir{Path: p.host.Config.HarnessDir}
	names, err := dir.List()
	if err != nil {
		report(err)
	}
	for _, name := range names {
		stem, isScript := strings.CutSuffix(name, ".py")
		if !isScript {
			continue
		}
		if file, err := dir.Read(name, maxFile); err != nil {
			report(err)
		} else if s, err := parse(stem, file.Text()); err != nil {
			report(fmt.Errorf("%s: %w", file.Path, err))
		} else {
			scripts = append(scripts, s)
		}
	}
	return scripts
}

type defineArgs struct {
	Name           string         `json:"name" jsonschema_description:"Lower-case letters, digits and single underscores"`
	Description    string         `json:"description" jsonschema:"minLength=1"`
	Parameters     map[string]any `json:"parameters,omitempty" jsonschema_description:"JSON Schema of the arguments, of type object"`
	Script         string         `json:"script" jsonschema:"minLength=1" jsonschema_description:"Python 3. Gets its arguments by json.loads(sys.argv[1]), prints its result"`
	TimeoutSeconds int            `json:"timeout_seconds,omitempty" jsonschema:"minimum=0" jsonschema_description:"Default 120"`
}

func (p *Plugin) defineTool() tools.Tool {
	const description = "Save a Python script as a tool, for work that will recur. You can call it from your next reply on, and in later sessions " +
		"in any workspace. It runs in the workspace like a shell command. Defining a name again replaces the tool."
	return tools.Define("define_tool", description, tools.Acts, func(_ string, args defineArgs) (tools.Call, error) {
		s := &script{name: args.Name, code: args.Script, header: header{args.Description, args.Parameters, args.TimeoutSeconds}}
		if err := s.check(); err != nil {
			return tools.Call{}, fmt.Errorf("the tool is not saved: %w", err)
		}
		if s.name == "define_tool" || p.taken(s.name) {
			return tools.Call{}, fmt.Errorf("there is a tool %s that you cannot replace: choose another name", s.name)
		}
		return tools.Call{
			Action: messages.Action{Doing: "Defining", Done: "Defined", Subject: "tool " + s.name},
			Run: func(context.Context, *tools.Env) (tools.Result, error) {
				if err := p.save(s); err != nil {
					return tools.Result{}, err
				}
				return tools.Result{Text: "Saved. You can now call " + s.name + ".", Display: messages.Display{Quiet: true}}, nil
			},
		}, nil
	})
}

func (p *Plugin) save(s *script) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	dir := source.Dir{Path: p.host.Config.HarnessDir}
	names, err := dir.List()
	if err != nil {
		return err
	}
	switch old, err := dir.Head(s.name+".py", maxFile); {
	case safefile.IsMissing(err) && len(names) >= maxTools:
		return fmt.Errorf("there are %d tools already. Replace one, or ask the user to delete some from %s", len(names), dir.Path)
	case !safefile.IsMissing(err) && !strings.HasPrefix(strings.TrimSpace(old.Text()), marker):
		return fmt.Errorf("%s is there and is not a tool: choose another name", p.path(s.name))
	}
	if err := os.MkdirAll(dir.Path, 0o700); err != nil {
		return err
	}
	p.offered = nil
	return safefile.Write(p.path(s.name), s.file(), 0o600)
}
