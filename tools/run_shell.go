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
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
)

const (
	defaultShellSeconds = 120
	longestShellSeconds = 24 * 60 * 60
)

type runShellArgs struct {
	Command        string `json:"command"`
	Workdir        string `json:"workdir,omitempty"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty" jsonschema_description:"Then it is killed. Default: it becomes a job after 120 s"`
	Background     bool   `json:"background,omitempty" jsonschema_description:"For servers and watchers: start a job and return its first output"`
	TTY            bool   `json:"tty,omitempty" jsonschema_description:"Start a job in a terminal, for prompts, REPLs and debuggers"`
	Until          string `json:"until,omitempty" jsonschema_description:"Start a job, and return when its output matches this regex"`
	Concurrent     bool   `json:"concurrent,omitempty" jsonschema_description:"Do not wait for the other commands of this reply"`
	OutsideSandbox bool   `json:"outside_sandbox,omitempty" jsonschema_description:"Only after a result says that the sandbox blocked it; asks the user"`
}

// RunShell returns the tool that runs a shell command.
func RunShell() Tool {
	const description = "Run a bash command in the workspace. Returns stdout and stderr merged, and the exit status if not 0. " +
		"Each call is a new shell: cd and variables do not carry over. There is no stdin without tty. " +
		"Long output keeps its ends and failures, and is saved to a file: do not pipe it to tail. Prefer the file tools to read, search and edit."
	return Define("run_shell", description, Runs, func(workspace string, args runShellArgs) (Call, error) {
		if strings.TrimSpace(args.Command) == "" {
			return Call{}, errors.New("command is empty: give the shell command to run")
		}
		if args.TimeoutSeconds < 0 {
			return Call{}, errors.New("timeout_seconds is negative: leave it out, or set background for a command without a limit")
		}
		args.Command = inDirectory(workspace, args.Workdir, args.Command)
		action := messages.Action{Doing: "Running", Done: "Ran", Subject: args.Command}
		switch args.mode() {
		case Background:
			action.Detail = "(in the background)"
		case Terminal:
			action.Detail = "(in a terminal)"
		case Foreground:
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
	env.Secrets.Files().RefreshFor(env.Workspace, a.Command, "")
	process, id, err := env.Shell.Start(ctx, a.Command, a.mode())
	if err != nil {
		return Result{}, err
	}
	env.Secrets.Files().Discover(env.Workspace) // while the shell starts
	j := job{id: id, process: process, env: env, until: a.Until, seconds: a.TimeoutSeconds, isNew: true}
	switch {
	case a.mode() == Foreground:
		return a.finish(ctx, j, defaultShellSeconds)
	case a.TTY && !a.Background:
		return j.converse(ctx, "")
	}
	return j.follow(ctx, startSeconds, started(process), "")
}

func (a runShellArgs) mode() Mode {
	switch {
	case a.TTY:
		return Terminal
	case a.Background || a.Until != "":
		return Background
	}
	return Foreground
}

// finish waits for a command's end. Past its own timeout it is killed, and past the default one it becomes a job.
func (a runShellArgs) finish(ctx context.Context, j job, defaultSeconds int) (Result, error) {
	env, process := j.env, j.process
	seconds := min(cmp.Or(a.TimeoutSeconds, defaultSeconds), longestShellSeconds)
	err := env.await(ctx, process, time.Duration(seconds)*time.Second, nil)
	if errors.Is(err, errTimedOut) && a.TimeoutSeconds == 0 {
		if j.id, _ = env.Shell.Detach(ctx, process); j.id != 0 {
			result := j.report(fmt.Sprintf("not finished after %d s, so it goes on as a job: use shell_job to wait for it or kill it; ", seconds))
			// Whoever goes by the result must not take it for a success.
			_, done := process.Status()
			result.IsError, result.Unfinished = result.IsError || !done, process.Done()
			return result, nil
		}
	}
	if err != nil {
		stop(ctx, process, err)
	}
	status, done := process.Status()
	if !done {
		status = sandbox.Status{Code: -1, Cause: err}
	}
	output := env.shellOutput(process)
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
		Waited:  sleeps(a.Command),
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
