package actors

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/alias"
	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/patch"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/tools"
)

// Toolbox is the tools that a request offers. It does not change.
type Toolbox struct {
	// Groups are what the model is told of the servers, and of the tools that it has to find.
	Groups []messages.ToolGroup

	tools  []tools.Tool
	byName map[string]int
	// withheld tools cannot be called, but keep their names from being taken for aliases.
	withheld []tools.Tool
	specs    func() []messages.ToolSpec
	aside    bool
}

// NewToolbox returns a toolbox that makes the tools' schemas once, when they are first needed.
func NewToolbox(offered []tools.Tool, withheld ...tools.Tool) *Toolbox {
	byName := make(map[string]int, len(offered))
	for i, tool := range offered {
		byName[tool.Name] = i
	}
	return &Toolbox{tools: offered, byName: byName, withheld: withheld, specs: sync.OnceValue(func() []messages.ToolSpec {
		return mapEach(slices.DeleteFunc(slices.Clone(offered), func(tool tools.Tool) bool { return tool.Unlisted }), storedSpec)
	})}
}

// Specs returns the tools that a request lists.
func (t *Toolbox) Specs() []messages.ToolSpec { return t.specs() }

// forAside returns the toolbox of a side question. Its request lists the conversation's tools, but only those that read can run.
func (t *Toolbox) forAside() *Toolbox {
	narrowed := *t
	narrowed.aside = true
	return &narrowed
}

func (t *Toolbox) tokens() (total int) {
	for _, spec := range t.specs() {
		total += spec.Tokens()
	}
	return total
}

// Call is a model's call of a tool, checked against that tool. Its name and arguments are ours, whatever
// the model wrote. The conversation keeps what it wrote, since a provider may have signed that.
type Call struct {
	*messages.ToolCall
	// Err is why the call cannot run. Tool and Access are then empty.
	Err    error
	Tool   tools.Tool
	Access messages.Access
	// Connect returns nil if the call's command may reach a host, which may take the user's answer. It is nil on a worker.
	Connect func(ctx context.Context, host string) error

	prepared tools.Call
	// ignored names the arguments that were dropped.
	ignored []string
	// inner is set if the model wrote a call of call_tool.
	inner *messages.InnerCall
	// dropsCommands marks a patch that was taken from a longer command.
	dropsCommands bool
	// isChange marks a call that is meant to change files, even if it cannot run.
	isChange bool
	// onlyReads marks a command whose syntax shows that it changes nothing.
	onlyReads bool
	owner     owner
	// review is what the hooks have said about it.
	review plugins.Review
	// checkpointFailure is why its checkpoint could not be opened.
	checkpointFailure string
}

// needs returns the call's access without a command that only reads, which needs no place in the order and no checkpoint.
func (c Call) needs() messages.Access {
	access := c.Access
	if c.onlyReads {
		access.Command = ""
	}
	return access
}

// WithRun returns the call with other code to carry it out.
func (c Call) WithRun(run func(context.Context, *tools.Env) (tools.Result, error)) Call {
	c.prepared.Run = run
	return c
}

// Prepare checks a call against its tool. A call of call_tool becomes that of the tool that it names,
// and a command that starts with apply_patch a call of that tool.
func (t *Toolbox) Prepare(ctx context.Context, workspace string, call *messages.ToolCall) Call {
	checked := t.translate(ctx, workspace, call)
	if inner := checked.prepared.Inner(); inner != nil {
		checked = t.Prepare(ctx, workspace, &messages.ToolCall{ID: call.ID, Name: inner.Name, Arguments: inner.Arguments, Action: call.Action})
		checked.inner = &messages.InnerCall{Name: checked.Name, Arguments: checked.Arguments}
		return checked
	}
	input, more, err := patch.FromCommand(checked.Access.Command)
	isPatchTool := func(tool tools.Tool) bool { return tool.Name == "apply_patch" && tool.Portable }
	if input == "" && err == nil || !checked.Tool.Portable || checked.Access.Job != 0 || !slices.ContainsFunc(slices.Concat(t.tools, t.withheld), isPatchTool) {
		return checked
	}
	if err != nil {
		return Call{ToolCall: call, Err: err, isChange: true}
	}
	call = new(*call)
	call.Name, call.Arguments = "apply_patch", alias.Arguments(map[string]string{"input": input})
	checked = t.translate(ctx, workspace, call)
	checked.dropsCommands = more
	return checked
}

// translate tries a call that does not fit its tool as another agent's form.
func (t *Toolbox) translate(ctx context.Context, workspace string, call *messages.ToolCall) Call {
	checked := t.check(ctx, workspace, call)
	if checked.Err == nil {
		return checked
	}
	all := slices.Concat(t.tools, t.withheld)
	meant := alias.Translate(alias.Call{Name: call.Name, Arguments: call.Arguments}, mapEach(all, func(tool tools.Tool) alias.Target {
		return alias.Target{Name: tool.Name, BuiltIn: tool.BuiltIn, Schema: tool.Schema}
	}))
	if meant.Name != call.Name || !bytes.Equal(meant.Arguments, call.Arguments) {
		call = new(*call)
		call.Name, call.Arguments = meant.Name, meant.Arguments
		checked = t.check(ctx, workspace, call)
	}
	checked.ignored = meant.Ignored
	checked.isChange = checked.isChange || slices.ContainsFunc(all, func(tool tools.Tool) bool { return tool.Name == call.Name && tool.Effect == tools.Writes })
	return checked
}

func (t *Toolbox) check(ctx context.Context, workspace string, call *messages.ToolCall) Call {
	tool, err := t.find(call.Name)
	var prepared tools.Call
	switch {
	case err != nil:
	case t.aside && tool.Effect != tools.Reads:
		err = fmt.Errorf("%s is not available in a side question. Use the tools that only read, or answer now", tool.Name)
	case call.Invalid != "":
		err = errors.New(call.Invalid)
	default:
		err = logging.Recover(ctx, func() (err error) {
			prepared, err = tool.Prepare(workspace, call.Arguments)
			return err
		})
	}
	if err != nil {
		return Call{ToolCall: call, Err: err}
	}
	access := tool.Access(workspace, prepared)
	return Call{ToolCall: call, Tool: tool, Access: access, prepared: prepared, isChange: tool.Effect == tools.Writes || len(access.Writes) > 0}
}

// ignoredNote tells the model which of its arguments had no effect.
func (c Call) ignoredNote() string {
	if c.dropsCommands {
		return "\n[The commands after apply_patch did NOT run, since it is a tool here. Send them in a call of their own, which can be in the same reply as a patch.]"
	}
	if len(c.ignored) == 0 {
		return ""
	}
	return fmt.Sprintf("\n[Ignored, since %s has no such field: %s]", c.Name, plain.Line(strings.Join(c.ignored, ", "), 200))
}

var errWithheld = errors.New("this run is not given it. Go on without it")

func (t *Toolbox) find(name string) (tools.Tool, error) {
	if i, ok := t.byName[name]; ok {
		return t.tools[i], nil
	}
	if slices.ContainsFunc(t.withheld, func(tool tools.Tool) bool { return tool.Name == name }) {
		return tools.Tool{}, fmt.Errorf("there is no tool %q here: %w", name, errWithheld)
	}
	// There may be thousands, so those of the same server go first, and those that lack only their server's name.
	var names, related []string
	server, _, _ := strings.Cut(name, "__")
	for _, tool := range t.tools {
		if strings.HasPrefix(tool.Name, server+"__") || strings.HasSuffix(tool.Name, "__"+name) {
			related = append(related, tool.Name)
		} else if !tool.Unlisted || tool.Server == nil {
			names = append(names, tool.Name)
		}
	}
	if related != nil {
		names = related
	}
	return tools.Tool{}, fmt.Errorf("there is no tool %q here. %s", plain.Head(name, 100), plain.Suggest(name, names))
}

// describe gives a call its words for people.
func (t *Toolbox) describe(ctx context.Context, workspace string, call *messages.ToolCall) {
	checked := t.Prepare(ctx, workspace, call)
	call.Action, call.Inner = checked.prepared.Action, checked.inner
	if call.Action.Doing == "" {
		call.Action = messages.Action{Doing: "Calling", Done: "Called", Subject: call.Resolved().Name}
	}
	call.Action.Kind = checked.Tool.Kind
}
