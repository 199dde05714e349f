// Package tools holds what a model can do: the [Tool] type, and a file for each built-in tool.
package tools

import (
	"context"
	"encoding/json"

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
	// Effect is the most that a call can do. It decides ordering and permission.
	Effect Effect
	// Prepare checks the arguments and describes the call. It does no I/O. Its error goes to the model.
	Prepare func(workspace string, arguments json.RawMessage) (Call, error)
}

// Effect says what a tool can touch.
type Effect int

// The effects of tools.
const (
	// Acts may change anything, as far as the agent knows. It is ordered like a command and needs no approval.
	Acts Effect = iota
	// Reads changes nothing.
	Reads
	// Writes changes the file at [Call.Path] and nothing else.
	Writes
	// Runs starts [Call.Command], under the session's permission.
	Runs
	// Asks puts a question to the user.
	Asks
	// Delegates hands work to another session, which has no more rights than this one.
	Delegates
)

// Call is a tool call with checked arguments.
type Call struct {
	Action messages.Action
	// Path is the absolute, clean path that the call reads, searches or changes. Links are not resolved.
	Path string
	// Command is the shell command that the call runs.
	Command string
	// Unconfined means that the model asks to run the command outside the sandbox.
	Unconfined bool
	// Run does the work, and returns soon after ctx ends. Its error goes to the model.
	Run func(ctx context.Context, env *Env) (Result, error)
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
}

// Env is what a session lends to one call.
type Env struct {
	// Workspace is the absolute path that relative ones start from.
	Workspace string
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
	// Delegate runs a subagent to its end.
	Delegate func(ctx context.Context, work Assignment) (Result, error)
	// Sender returns the session with its present rights, and the hops of the mail that its run has read.
	Sender func(ctx context.Context) (messages.Sender, error)
}

// Shell starts commands for a session and keeps its background jobs.
type Shell interface {
	// Start runs a command in the workspace. A background one gets a job id, counted from 1.
	Start(ctx context.Context, command string, background bool) (process *sandbox.Process, job int, err error)
	// Job returns a background command. Its error names the jobs that there are.
	Job(ctx context.Context, id int) (*sandbox.Process, error)
}
