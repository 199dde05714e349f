// Package tools holds what a model can do: the [Tool] type, and a file for each built-in tool.
package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
)

// Tool is something that a model can call.
type Tool struct {
	Name        string
	Description string
	// Schema returns the JSON Schema of the arguments. It is a function so that start-up does not pay for it.
	Schema func() json.RawMessage
	// Grammar is that of [messages.ToolSpec].
	Grammar string
	// Effect is what the tool's calls do. Each [Call] says what to.
	Effect Effect
	Traits
	// Server is set for the tool of an MCP server.
	Server *Server
	// Choices are for a tool that has too many to list them in its description.
	Choices []Choice
	// Prepare checks the arguments and describes the call. It may look up names on the disk, but changes nothing and
	// returns soon. It runs more than once for a call, and also at home for a call on a worker. Its error goes to the model.
	Prepare func(workspace string, arguments json.RawMessage) (Call, error)
}

// Traits say where a tool is offered, and how its calls are shown. The zero value suits most tools.
type Traits struct {
	Kind messages.ToolKind
	// NeedsImages keeps the tool from models that take no images.
	NeedsImages bool
	// ParentOnly keeps the tool from subagents.
	ParentOnly bool
	// Unlisted leaves the tool out of requests. A model can still find and call it.
	Unlisted bool
	// Portable means that workers have the same tool. Only built-in tools can be.
	Portable bool
	// Replaceable lets a tool of the same name that is loaded later take its place.
	Replaceable bool
	// BuiltIn has the names and arguments of other agents' tools translated to this one's. It is not for your own tools.
	BuiltIn bool
}

// With returns the tool with these traits.
func (t Tool) With(traits Traits) Tool {
	t.Traits = traits
	return t
}

// SameList reports whether two lists are one, which is how a plugin says that nothing has changed.
func SameList[T any](a, b []T) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// Effect says what a tool can touch.
type Effect int

// The effects of tools.
const (
	// Acts may change anything, as far as the agent knows. It is ordered like a command and needs no approval.
	Acts Effect = iota
	// Reads changes nothing.
	Reads
	// Writes changes the files of [Call.Path] and [Call.Writes], and nothing else.
	Writes
	// Runs starts [Call.Command], under the session's permission.
	Runs
	// Asks puts a question to the user.
	Asks
	// Delegates hands work to another session, which has no more rights than this one.
	Delegates
)

// Call is a tool call with checked arguments, and with what it touches. If its tool writes or runs
// and it names no path or command, it needs approval below the level full.
type Call struct {
	Action messages.Action
	// Path is the file or directory that the call is about. A tool with the effect [Writes] changes it, and any other reads it.
	Path string
	// Reads and Writes are more paths. All are absolute, or relative to the workspace.
	Reads, Writes []string
	// Hosts are those that the call connects to, and URL is what it fetches there.
	Hosts []string
	URL   string
	// Target is the agent or the skill that the call names, for rules such as Agent(explore).
	Target string
	// Command is the shell command that the call runs. Without one, [Env.Shell] starts nothing.
	Command string
	// Job means that Command is not started, but typed into that job.
	Job int
	// Unconfined means that the model asks to run the command outside the sandbox.
	Unconfined bool
	// SideEffects marks a call that changes something, of a tool whose other calls only read.
	SideEffects bool
	// Destructive has the call ask first, below the level full.
	Destructive bool
	// Concurrent lets the command run at the same time as the other commands of its reply.
	Concurrent bool
	// Check refuses the call before hooks see it or the user is asked. It may be nil.
	Check func(env *Env) error
	// Preview returns the call's change to a file as a unified diff, for its approval, and changes nothing. It may be nil.
	Preview func(ctx context.Context, env *Env) string
	// Run does the work, and returns soon after ctx ends. Its error goes to the model.
	Run func(ctx context.Context, env *Env) (Result, error)

	// written is Path as the model wrote it, if a look-alike may have taken its place.
	written string
	parts   []Part
	inner   *messages.InnerCall
}

// Part is a call of a simple file tool that a patch amounts to.
type Part struct {
	messages.FileCall
	Arguments json.RawMessage
}

// Parts returns those of a patch in order, and nothing for any other call.
func (c Call) Parts() []Part { return c.parts }

// NameAsWritten returns the last element of the path by which the model named the call's one file. A patch has none.
func (c Call) NameAsWritten() string {
	if c.parts != nil {
		return ""
	}
	return filepath.Base(cmp.Or(c.written, c.Path))
}

// Result is what a call found or did.
type Result struct {
	// Text and Images go to the model.
	Text   string
	Images []messages.Image
	// IsError marks a failure that still has output, such as a command that exits with 1.
	IsError bool
	Display messages.Display
	// Seen is the file content that the call showed to the model or wrote for it.
	Seen []messages.FileStamp
	// Compact asks for the conversation to be compacted before the next request.
	Compact bool
	// Unfinished is closed when a command that outlives the call ends. Undo covers it until then, or until the run ends.
	Unfinished <-chan struct{} `json:"-"`
	// Job is the id of the job that the result names, if any.
	Job int
	// Waited marks a call that waited for something. Repeating it with the same result does not count as a loop.
	Waited bool
}

// Env is what a call can use of its session.
type Env struct {
	// Workspace is the absolute path that relative ones start from.
	Workspace string
	// Session is the id of the session that makes the call.
	Session string
	// Spill is a private directory, made on first use, for output that is too long for a result.
	Spill string
	// Secrets must not stand in a result. [Call.Execute] hides them, so a tool needs them only before it cuts text.
	Secrets *secrets.Set
	// Hidden reports whether a search must skip a path, whose links are resolved. It may be nil.
	Hidden func(path string) bool
	// Seen is the file content that the session knows.
	Seen  *Seen
	Shell Shell
	// Progress replaces the call's live output by tail.
	Progress func(tail string)
	// Ask waits for the user's answer. The question's CallID, Number and Total are filled in.
	Ask func(ctx context.Context, question messages.Question) (messages.Answer, error)
	// Permit returns nil if the call may have access that it could not declare, such as to the host of a redirect. It may wait for the user.
	Permit func(ctx context.Context, access messages.Access) error
	// Ports returns those that the jobs in the session's sandbox listen on.
	Ports func(ctx context.Context) []messages.Port
	// Delegate runs a subagent to its end.
	Delegate func(ctx context.Context, work Assignment) (Result, error)
	// Sender returns the session with its present rights, and the hops of the mail that its run has read.
	Sender func(ctx context.Context) (messages.Sender, error)

	// dryRun has a file tool stop before it writes.
	dryRun bool
}

func (e *Env) hides(realPath string) bool { return e.Hidden != nil && e.Hidden(realPath) }

// Mode is how a command runs.
type Mode int

// The modes of commands.
const (
	Foreground Mode = iota
	Background
	// Terminal is the background, with a terminal that takes input.
	Terminal
)

// Shell starts commands for a session and keeps its background jobs.
type Shell interface {
	// Start runs a command in the workspace. Unless it is in the foreground, it gets a job id, counted from 1.
	Start(ctx context.Context, command string, mode Mode) (process *sandbox.Process, job int, err error)
	// Detach makes a job of a command that was started in the foreground.
	Detach(ctx context.Context, process *sandbox.Process) (job int, err error)
	// Job returns a background command of the session or its subagents. Its error names the jobs that there are.
	Job(ctx context.Context, id int) (*sandbox.Process, error)
}
