package tools

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zettcode/zettcode/messages"
)

var errJobKilled = errors.New("stopped with shell_job")

type shellJobArgs struct {
	ID             int    `json:"id"`
	Action         string `json:"action" jsonschema:"enum=output,enum=wait,enum=write,enum=kill"`
	Input          string `json:"input,omitempty"`
	Until          string `json:"until,omitempty"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty"`
}

// ShellJob returns the tool that follows and stops background commands.
func ShellJob() Tool {
	const description = "Get the status and new output of a background run_shell job: now (output), when it ends or after 120 s (wait), or after stopping it (kill)."
	return Define("shell_job", description, Reads, func(_ string, args shellJobArgs) (Call, error) {
		action := messages.Action{Doing: "Checking", Done: "Checked", Subject: fmt.Sprintf("job %d", args.ID)}
		switch args.Action {
		case "wait":
			action.Doing, action.Done = "Waiting for", "Waited for"
		case "kill":
			action.Doing, action.Done = "Stopping", "Stopped"
		}
		return Call{Action: action, SideEffects: args.Action == "kill", Run: args.run}, nil
	}).With(Traits{Kind: messages.ToolExecute, Portable: true})
}

func (a shellJobArgs) run(ctx context.Context, env *Env) (Result, error) {
	process, err := env.Shell.Job(ctx, a.ID)
	if err != nil {
		return Result{}, err
	}
	switch a.Action {
	case "wait":
		// A wait that ends early leaves the job running, as the result then says.
		_ = env.await(ctx, process, defaultShellSeconds*time.Second)
	case "kill":
		process.Kill(errJobKilled)
		select {
		case <-process.Gone():
		case <-ctx.Done():
		}
	}
	// The status comes first, so that a job that is said to be over has no output left.
	status, done := process.Status()
	output := env.shellOutput(process, 0)
	summary, note := "running", fmt.Sprintf("job %d is still running", a.ID)
	if done {
		summary, note = describeExit(status)
		note = fmt.Sprintf("job %d has ended, %s", a.ID, note)
	}
	if output == "" {
		note = "no new output; " + note
	}
	return Result{
		Text:    withNotes(output, append([]string{note}, sandboxNotes(process)...)...),
		IsError: status.Code != 0 && a.Action != "kill" && !errors.Is(status.Cause, errJobKilled),
		Display: messages.Display{Summary: summary, Quiet: output == ""},
	}, nil
}
