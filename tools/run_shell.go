package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
)

const (
	defaultShellSeconds = 120
	longestShellSeconds = 24 * 60 * 60

	progressInterval = 50 * time.Millisecond
	progressBytes    = 4 << 10
	// suspension is how late a timer must be to show that the process was stopped.
	suspension = 200 * time.Millisecond
)

var (
	errTimedOut  = errors.New("timed out")
	errCancelled = errors.New("cancelled")
)

type runShellArgs struct {
	Command        string `json:"command"`
	Workdir        string `json:"workdir,omitempty"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty" jsonschema_description:"Kill it after this. Without it, it becomes a job after 120 s"`
	Background     bool   `json:"background,omitempty" jsonschema_description:"For servers and watchers: start a job and return its first output"`
	TTY            bool   `json:"tty,omitempty" jsonschema_description:"Start a job in a terminal, for prompts, REPLs and debuggers"`
	Until          string `json:"until,omitempty" jsonschema_description:"Start a job and return when its output matches this regex"`
	Concurrent     bool   `json:"concurrent,omitempty" jsonschema_description:"Do not wait for the other commands of this reply"`
	OutsideSandbox bool   `json:"outside_sandbox,omitempty" jsonschema_description:"Only after a result says that the sandbox blocked it; asks the user"`
}

// RunShell returns the tool that runs a shell command.
func RunShell() Tool {
	const description = "Run a bash command in the workspace. Returns stdout and stderr merged, and the exit status if not 0. " +
		"Each call is a new shell: cd and variables do not carry over. There is no stdin or terminal, so use non-interactive flags. " +
		"Long output keeps its start and end, and is saved to a file: do not pipe it to tail. Prefer the file tools to read, search and edit."
	return Define("run_shell", description, Runs, func(workspace string, args runShellArgs) (Call, error) {
		if strings.TrimSpace(args.Command) == "" {
			return Call{}, errors.New("command is empty: give the shell command to run")
		}
		if args.TimeoutSeconds < 0 {
			return Call{}, errors.New("timeout_seconds is negative: leave it out, or set background for a command without a limit")
		}
		args.Command = inDirectory(workspace, args.Workdir, args.Command)
		action := messages.Action{Doing: "Running", Done: "Ran", Subject: args.Command}
		if args.Background {
			action.Detail = "(in the background)"
		}
		return Call{Action: action, Command: args.Command, Unconfined: args.OutsideSandbox, Concurrent: args.Concurrent, Run: args.run}, nil
	}).With(Traits{Kind: messages.ToolExecute, Portable: true})
}

// inDirectory puts a cd before a command. The result is what runs, so permission, grants and masking need not know of workdir.
func inDirectory(workspace, dir, command string) string {
	if dir == "" {
		return command
	}
	dir, _ = safefile.ExpandHome(dir) // the cd reports a failure
	dir = filepath.Clean(safefile.Under(workspace, dir))
	if dir == filepath.Clean(workspace) {
		return command
	}
	// CDPATH would lead a relative name elsewhere.
	if inside, err := filepath.Rel(workspace, dir); err == nil && filepath.IsLocal(inside) && inside[0] != '-' && os.Getenv("CDPATH") == "" {
		dir = inside
	}
	// No part of a list may run if the cd fails.
	if strings.ContainsAny(strings.NewReplacer("&&", "", ">&", "", "||", ";").Replace(command), ";&\n") {
		command = "{ " + command + "\n}"
	}
	return "cd " + bash.Quote(filepath.ToSlash(dir)) + " && " + command
}

func (a runShellArgs) run(ctx context.Context, env *Env) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	if err := refuseMarker(a.Command); err != nil {
		return Result{}, err
	}
	// The command may move or change a dotenv file after printing it.
	env.Secrets.Dotenvs().RefreshFor(env.Workspace, a.Command, "")
	known := env.Secrets.Len()
	process, job, err := env.Shell.Start(ctx, a.Command, a.Background)
	if err != nil {
		return Result{}, err
	}
	env.Secrets.Dotenvs().Discover(env.Workspace) // while the shell starts
	if a.Background {
		return Result{
			Text:    fmt.Sprintf("Started job %d. Use shell_job to read its output, wait for it or kill it.", job),
			Display: messages.Display{Summary: fmt.Sprintf("job %d", job), Quiet: true},
		}, nil
	}

	seconds := min(cmp.Or(a.TimeoutSeconds, defaultShellSeconds), longestShellSeconds)
	if err = env.await(ctx, process, time.Duration(seconds)*time.Second); err != nil {
		stop(ctx, process, err)
	}
	status, done := process.Status()
	if !done {
		status = sandbox.Status{Code: -1, Cause: err}
	}
	output := env.shellOutput(process, known)
	summary, note := describeExit(status)
	switch {
	case errors.Is(status.Cause, errTimedOut):
		note = fmt.Sprintf("killed after %d s: raise timeout_seconds, or set background if it does not end by itself", seconds)
	case status.Code == 0 && output != "":
		summary, note = "", ""
	case status.Code == 0:
		summary = "no output"
	}
	if output == "" {
		note = "no output; " + note
	}
	return Result{
		Text:    withNotes(output, append([]string{note}, sandboxNotes(process)...)...),
		IsError: status.Code != 0,
		Display: messages.Display{Summary: summary, Quiet: output == ""},
	}, nil
}

// stop kills a command and waits while it cleans up, but after a cancel only for a moment: it goes on without us.
func stop(ctx context.Context, process *sandbox.Process, cause error) {
	process.Kill(cause)
	select {
	case <-process.Done():
	case <-ctx.Done():
		select {
		case <-process.Done():
		case <-time.After(progressInterval):
		}
	}
}

// await shows the output live until the process is done. It fails with errTimedOut or errCancelled.
func (e *Env) await(ctx context.Context, process *sandbox.Process, limit time.Duration) error {
	deadline, shown := time.Now().Add(limit-process.Waited()), ""
	// One timer serves both ends, and a quick command is over before it first fires.
	timer, due := time.NewTimer(progressInterval), time.Now().Add(progressInterval)
	defer timer.Stop()
	for {
		select {
		case <-process.Done():
			return nil
		case <-ctx.Done():
			return errCancelled
		case <-timer.C:
		}
		// While zettcode is suspended, it neither reads a command's output nor sees its end. That time does not count.
		if late := time.Since(due); late > suspension {
			deadline, due = deadline.Add(late), time.Now().Add(suspension)
			timer.Reset(suspension)
			continue
		}
		left := time.Until(deadline) + process.Waited()
		if left <= 0 {
			return errTimedOut
		}
		if latest := process.Tail(2 * progressBytes); latest != shown && e.Progress != nil {
			shown = latest
			e.Secrets.Dotenvs().RefreshFor(e.Workspace, process.Script(), latest)
			if len(latest) > progressBytes {
				latest = e.afterCut(latest)
			}
			e.Progress(tail(e.Secrets.RedactUnfinished(latest), progressBytes, pageLines))
		}
		pause := min(left, progressInterval)
		due = time.Now().Add(pause)
		timer.Reset(pause)
	}
}

// shellOutput takes a process's new output. [Call.Execute] bounds one that the process could keep whole.
// Known is how many secrets there were when it started.
func (e *Env) shellOutput(process *sandbox.Process, known int) string {
	_, done := process.Status()
	output := process.Take()
	e.Secrets.Dotenvs().RefreshFor(e.Workspace, process.Script(), output.Text+"\n"+output.End)
	if done && output.File != "" && e.Secrets.Len() > known && e.redactFile(output.File) != nil {
		_ = os.Remove(output.File)
		output.File = ""
	}
	if !done {
		output.Text, output.End = e.Secrets.RedactUnfinished(output.Text), e.Secrets.RedactUnfinished(output.End)
	}
	if output.End == "" {
		if strings.TrimSpace(output.Text) == "" {
			return ""
		}
		return output.Text
	}
	start, end := head(e.beforeCut(output.Text), pageBytes/2, pageLines/2), tail(e.afterCut(output.End), pageBytes/2, pageLines/2)
	saved := "Use read_file or grep on the whole output, in " + output.File
	switch {
	case output.File == "":
		saved = "The whole output could not be saved."
	case output.Capped:
		saved = fmt.Sprintf("Use read_file or grep on the first %.0f MB, in %s", float64(output.Saved)/(1<<20), output.File)
	}
	return fmt.Sprintf("%s\n[… %d bytes cut here. %s]\n%s", strings.TrimSuffix(start, "\n"), output.Size-int64(len(start)+len(end)), saved, end)
}

// beforeCut hides the keys in text whose end was cut off, and drops the edge, where part of one may stand.
func (e *Env) beforeCut(text string) string {
	text = e.Secrets.Clean(text)
	return plain.Head(text, len(text)-e.Secrets.Longest())
}

// afterCut does the same for text whose start was cut off.
func (e *Env) afterCut(text string) string {
	text = e.Secrets.Clean(text)
	return plain.Tail(text, len(text)-e.Secrets.Longest())
}

// describeExit says how a command ended, to people and to the model.
func describeExit(status sandbox.Status) (summary, note string) {
	switch {
	case status.Cause == nil:
		return fmt.Sprintf("exit %d", status.Code), fmt.Sprintf("exit status %d", status.Code)
	case errors.Is(status.Cause, errTimedOut):
		summary = "timed out"
	case errors.Is(status.Cause, errCancelled):
		summary = "cancelled"
	default:
		summary = "killed"
	}
	return summary, "killed before it finished: " + status.Cause.Error()
}

// sandboxNotes say what the sandbox did about a command, and which ports have begun to listen in it.
func sandboxNotes(process *sandbox.Process) []string {
	notes := process.TakeNotes()
	if blocked := process.Blocked(); blocked != "" {
		notes = append(notes, blocked+" If the task needs that, run the command again with outside_sandbox, which asks the user.")
	}
	for _, port := range process.TakeNewPorts() {
		notes = append(notes, fmt.Sprintf("A server listens on port %d in the sandbox. The user reaches it at localhost:%d.", port.Inside, port.Outside))
	}
	return notes
}

// withNotes puts our own words under a command's output, in brackets to tell them apart.
func withNotes(output string, notes ...string) string {
	for _, note := range notes {
		if note == "" {
			continue
		}
		if output != "" && !strings.HasSuffix(output, "\n") {
			output += "\n"
		}
		output += "[" + note + "]"
	}
	return output
}
