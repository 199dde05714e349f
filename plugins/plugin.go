// Package plugins is how features join the agent: the built-in ones, those in plugin folders, and your own.
package plugins

import (
	"context"
	"log/slog"
	"os/exec"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// Plugin is a named bundle of features.
type Plugin interface {
	// Name is what the plugin is listed and disabled by.
	Name() string
	// Load runs once for a client, off the path to the first frame. Slow work
	// belongs in the background. An error is reported and stops nothing else.
	Load(host *Host) (Features, error)
}

// Host is what a client provides to its plugins.
type Host struct {
	// Context ends when the client closes.
	Context context.Context
	// Config is the settings as they were when the client started.
	Config config.Config
	// Secrets is always up to date. Redact what you send elsewhere with it. A nil one is empty.
	Secrets *secrets.Set
	// Version is zettcode's, for the programs that it introduces itself to.
	Version string
	// TempDir is for temporary files that hold parts of a conversation. Empty means the system's.
	TempDir string
	// Notify shows a sentence to the user. It never blocks.
	Notify func(text string)
	// Start starts a program that ends with the client, even after kill -9. With a nil
	// cmd.Env it inherits no model key. Call release to end it, or after its Wait.
	Start func(cmd *exec.Cmd) (release func(), err error)
}

// LogValue is the version and the settings, without their secrets.
func (h Host) LogValue() slog.Value {
	return slog.GroupValue(slog.String("version", h.Version), slog.Any("config", h.Config))
}

// Features is what a plugin adds. Every field may be nil. The functions are called concurrently.
type Features struct {
	// Tools is asked before each model call, so it must be quick and keep its order.
	Tools func(ctx context.Context) []tools.Tool
	// Instructions join the system prompt.
	Instructions string
	Commands     func() []Command
	// Mentions returns what "@" followed by the query could point to.
	Mentions func(query string) []messages.Mention
	Agents   []Agent
	Hooks    Hooks
	// Problems are the parts that could not be loaded, each with its cause.
	Problems []error
	// Close waits for the plugin's background work, after the host's context has ended.
	Close func()
}

// Command is a slash command that expands to a prompt.
type Command struct {
	Name, Description string
	// Hint says what may follow the name, such as "[file]". Source is the file that defines it. Both may be empty.
	Hint, Source string
	Expand       func(ctx context.Context, arguments string) (prompt string, err error)
	// Written returns the prompt without data such as a program's output, and runs nothing. An "@" in it attaches
	// as if the user had typed it. If it is nil, only an "@" in the arguments does.
	Written func(arguments string) string
}

// Agent is a kind of subagent.
type Agent struct {
	Name, Description string
	// Prompt joins the subagent's system prompt.
	Prompt string
	// Tools names the tools that it gets. Nil means all of its parent's.
	Tools []string
	// Without names tools that it does not get, whatever Tools says.
	Without []string
	// ReadOnly keeps it to tools that change nothing.
	ReadOnly bool
	// Model names a configured model. Empty means its parent's.
	Model string
}

// Hooks are called as a session goes on. An error is shown to the user and stops nothing, unless it comes before a tool
// or is a [Block] or a [Halt]. Text that comes with an error still counts. [RunOf] says more about the run.
type Hooks struct {
	// SessionStart runs before the first prompt since the session was opened. Its text joins the conversation.
	SessionStart func(ctx context.Context, session string) (text string, err error)
	// Prompt runs for each prompt and steering message. Its text joins the conversation.
	Prompt func(ctx context.Context, session, prompt string) (text string, err error)
	// ReviewTool may allow a call, ask about it, or change it. Its error blocks the call as that of BeforeTool does, which sees the changed call.
	ReviewTool func(ctx context.Context, use ToolUse) (Review, error)
	// BeforeTool blocks the call with its error, which goes to the model.
	BeforeTool func(ctx context.Context, use ToolUse) error
	// AfterTool may add to the result.
	AfterTool func(ctx context.Context, use ToolUse, result *tools.Result) error
	// Stop runs when a run ends, unless it was cancelled. SubagentStop is the same for a subagent's run on this machine.
	Stop, SubagentStop func(ctx context.Context, result messages.Result) error
}

// ToolUse is one call of a tool. Hooks see a patch as the calls of edit_file, write_file and delete_file that it amounts to.
type ToolUse struct {
	Session string
	Call    *messages.ToolCall
	// PartOf is the name of the tool that the model called, if Call is only a part of that call.
	PartOf string
	Effect tools.Effect
	// Path is the file or directory that the call is about, if any, and Access all that it declares.
	Path   string
	Access messages.Access
	// Env is the call's. Its Workspace is a worktree for an isolated subagent.
	Env *tools.Env
}

// HarnessTool describes a tool that the model has written.
type HarnessTool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Path is its script. Deleting the file removes the tool.
	Path string `json:"path"`
}

// New makes a plugin from its name and its Load function.
func New(name string, load func(host *Host) (Features, error)) Plugin { return plugin{name, load} }

type plugin struct {
	name string
	load func(host *Host) (Features, error)
}

func (p plugin) Name() string { return p.name }

func (p plugin) Load(host *Host) (Features, error) { return p.load(host) }

// Offer returns a [Features.Tools] for a list that never changes.
func Offer(list ...tools.Tool) func(context.Context) []tools.Tool {
	return func(context.Context) []tools.Tool { return list }
}
