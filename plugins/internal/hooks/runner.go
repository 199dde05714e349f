package hooks

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
)

// mostInBackground bounds the async hooks that run at once.
const mostInBackground = 32

// runner runs hooks in Claude Code's format.
type runner struct {
	host  *plugins.Host
	hooks []groupHook
	// background has the async hooks, each of which holds a slot.
	background sync.WaitGroup
	slots      chan struct{}
}

type groupHook struct {
	Hook
	group *Group
}

// newRunner takes a hook that several files of one project have only once.
func newRunner(host *plugins.Host, groups []Group) *runner {
	r, seen := &runner{host: host, slots: make(chan struct{}, mostInBackground)}, map[[2]string]bool{}
	for i, group := range groups {
		for _, hook := range group.Hooks {
			if key := [2]string{group.ProjectDir, hook.Describe()}; !seen[key] {
				r.hooks, seen[key] = append(r.hooks, groupHook{hook, &groups[i]}), true
			}
		}
	}
	return r
}

// reply is what one hook has said.
type reply struct {
	answer
	group string
	// plainText is output that is no answer, and objection is why the hook blocks.
	plainText, objection string
}

// feedback is for the model, after the fact.
func (r reply) feedback() string {
	return strings.TrimSpace(r.objection + "\n" + shorten(r.HookSpecificOutput.AdditionalContext))
}

func (r reply) halt() error {
	if r.Continue == nil || *r.Continue {
		return nil
	}
	return plugins.Halt{Reason: shorten(cmp.Or(r.StopReason, noReason))}
}

func (r reply) err() error {
	if r.halt() == nil && r.objection != "" {
		return plugins.Block{Reason: r.objection}
	}
	return r.halt()
}

// runAll runs the hooks for an input in order, so that two formatters do not write one file at once.
func (r *runner) runAll(ctx context.Context, in input) (replies []reply) {
	in.Dir = cmp.Or(in.Dir, r.host.Config.Workspace)
	for _, h := range r.hooks {
		switch in := in.scoped(h.group.PluginOf); {
		case !h.runsFor(in):
		case h.Async:
			r.start(h, in)
		default:
			replies = append(replies, r.ask(ctx, h, in))
		}
	}
	return replies
}

func (h groupHook) runsFor(in input) bool {
	if h.event != in.Event || !slices.ContainsFunc(in.names, h.matches) {
		return false
	}
	if h.only == nil {
		return true
	}
	access := in.use.Access
	if in.use.PartOf != "" {
		access.Writes = []string{in.use.Path}
	}
	return h.only.Concerns(in.use.Call.Name, access, in.Dir)
}

// start runs a hook whose answer nobody waits for.
func (r *runner) start(h groupHook, in input) {
	select {
	case r.slots <- struct{}{}:
		r.background.Go(func() {
			defer func() { <-r.slots }()
			r.ask(r.host.Context, h, in)
		})
	default:
		r.host.Notify(fmt.Sprintf("A %s hook of %s did not run, since %d others are still in the background.", h.event, h.group.Name, mostInBackground))
	}
}

// ask tells the user of a failure, which blocks nothing unless the hook says so, or may have been tampered with.
func (r *runner) ask(ctx context.Context, h groupHook, in input) reply {
	said, failure := reply{group: h.group.Name}, error(nil)
	guards := h.OnFailure == "block" && (h.event == preTool || h.event == promptSubmit)
	if h.group.Verify != nil {
		failure = h.group.Verify(in.Dir)
		guards = guards || failure != nil && h.event == preTool
	}
	if failure == nil {
		failure = r.run(ctx, h, in, &said)
	}
	switch {
	case failure == nil:
	case guards && !h.Async:
		said.objection = cmp.Or(said.objection, fmt.Sprintf("the hook failed: %v", failure))
	case ctx.Err() == nil:
		r.host.Notify(r.host.Secrets.Clean(fmt.Sprintf("The %s hook of %s failed (%s): %v", h.event, h.group.Name, plain.Line(h.commandLine(), 80), failure)))
	}
	if said.SystemMessage != "" {
		r.host.Notify(shorten(r.host.Secrets.Clean(said.SystemMessage)))
	}
	return said
}

func (r *runner) run(ctx context.Context, h groupHook, in input, said *reply) error {
	variables, err := h.group.variables(r.host.Config.Workspace)
	if err != nil {
		return err
	}
	process := Process{Args: h.argv(variables), Dir: in.Dir, Variables: variables, Input: in, Timeout: h.timeout(), TimeoutKey: "timeout"}
	outcome, err := process.Run(ctx, r.host)
	if err != nil {
		return err
	}
	said.answer, err = outcome.answer()
	said.objection = outcome.Objection()
	if !said.printed && outcome.Status == 0 {
		said.plainText = outcome.Stdout
	}
	if said.objection != "" {
		return nil
	}
	err = cmp.Or(err, outcome.Failure())
	if err != nil && said.action() == messages.RuleAllow {
		said.answer = answer{} // A hook that has failed allows nothing.
	}
	return err
}

// variables makes the directory in which a plugin may keep data.
func (g *Group) variables(workspace string) (map[string]string, error) {
	variables := map[string]string{"CLAUDE_PROJECT_DIR": cmp.Or(g.ProjectDir, workspace)}
	if g.PluginDir == "" {
		return variables, nil
	}
	data, err := config.ExpandPath(config.Home + "/plugin-data/" + filepath.Base(g.PluginDir))
	if err != nil {
		return nil, err
	}
	variables["CLAUDE_PLUGIN_ROOT"], variables["CLAUDE_PLUGIN_DATA"] = g.PluginDir, data
	return variables, os.MkdirAll(data, 0o700)
}

// argv prefers bash, since many hooks were written where sh is bash. A shell expands the variables itself, so no path becomes code.
func (h Hook) argv(variables map[string]string) []string {
	if h.Args == nil {
		if _, err := exec.LookPath("bash"); err == nil {
			return []string{"bash", "-c", h.Command}
		}
		return []string{"sh", "-c", h.Command}
	}
	argv := append([]string{h.Command}, h.Args...)
	for i := range argv {
		for name, value := range variables {
			argv[i] = strings.ReplaceAll(argv[i], "${"+name+"}", value)
		}
	}
	return argv
}
