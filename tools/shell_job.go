package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
)

const (
	// startSeconds bounds the wait for a new job's first output, and answerSeconds that for a program in a terminal.
	startSeconds, answerSeconds = 5, 30
	// terminalPatience is how long such a program may do nothing without a sign that it waits for input.
	terminalPatience = 3 * time.Second
)

var errJobKilled = errors.New("stopped with shell_job")

type shellJobArgs struct {
	ID             int    `json:"id"`
	Action         string `json:"action" jsonschema:"enum=output,enum=wait,enum=write,enum=kill"`
	Input          string `json:"input,omitempty" jsonschema_description:"Enter is added; \\u0003 is Ctrl-C"`
	Until          string `json:"until,omitempty"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty"`
}

// ShellJob returns the tool that follows, types into and stops background commands.
func ShellJob() Tool {
	const description = "Get a job's status and new output: now (output), when it ends, matches until or 120 s pass (wait), " +
		"after it answers input (write), or after stopping it (kill)."
	return Define("shell_job", description, Reads, func(_ string, args shellJobArgs) (Call, error) {
		call := Call{Action: messages.Action{Doing: "Checking", Done: "Checked", Subject: fmt.Sprintf("job %d", args.ID)}}
		switch {
		case args.ID < 1:
			return Call{}, errors.New("id is below 1: give the number of the job from run_shell's result")
		case args.TimeoutSeconds < 0:
			return Call{}, errors.New("timeout_seconds is negative: leave it out")
		case args.Input != "" && args.Action != "write":
			return Call{}, errors.New("input needs the action write")
		case len(args.Input) > maxInputBytes:
			return Call{}, fmt.Errorf("input is over %d KB: have the program read it from a file", maxInputBytes>>10)
		case args.Action == "write":
			args.Input = spelledKey(args.Input)
			call.Action.Doing, call.Action.Done = "Typing into", "Typed into"
			call.Action.Detail = plain.Line(strconv.Quote(cmp.Or(strings.TrimSuffix(args.Input, "\n"), "\n")), subjectBytes)
			call.Command, call.Job = args.Input, args.ID
		case args.Action == "kill":
			call.Action.Doing, call.Action.Done, call.SideEffects = "Stopping", "Stopped", true
		case args.Action == "wait" || args.Until != "":
			args.Action, call.Action.Doing, call.Action.Done = "wait", "Waiting for", "Waited for"
		}
		call.Run = args.run
		return call, nil
	}).With(Traits{Kind: messages.ToolExecute, Portable: true})
}

func (a shellJobArgs) run(ctx context.Context, env *Env) (Result, error) {
	process, err := env.Shell.Job(ctx, a.ID)
	if err != nil {
		return Result{}, err
	}
	j := job{id: a.ID, process: process, env: env, until: a.Until, seconds: a.TimeoutSeconds}
	switch a.Action {
	case "wait":
		return j.follow(ctx, defaultShellSeconds, process.WaitsForInput, "")
	case "write":
		if _, done := process.Status(); done {
			return j.report(""), errors.New("nothing was typed")
		}
		if !process.HasTerminal() {
			return Result{}, fmt.Errorf("job %d has no terminal, so it takes no input: start the command again with tty", a.ID)
		}
		if err := refuseMarker(a.Input); err != nil {
			return Result{}, err
		}
		// The input may name a dotenv file, which the program then prints.
		env.Secrets.Files().RefreshFor(env.Workspace, process.Script()+"\n"+a.Input, "")
		return j.converse(ctx, a.Input)
	case "kill":
		process.Kill(errJobKilled)
		select {
		case <-process.Gone():
		case <-ctx.Done():
		}
	}
	result := j.report("")
	result.IsError = result.IsError && a.Action != "kill"
	return result, nil
}

// job is one call's view of a background command, with what the call waits for and how long, if it says so.
type job struct {
	id      int
	process *sandbox.Process
	env     *Env
	until   string
	seconds int
	// isNew means that this call has made the job.
	isNew bool
}

// converse types any input into the job's terminal, and waits for the answer.
func (j job) converse(ctx context.Context, input string) (Result, error) {
	result, err := j.follow(ctx, answerSeconds, answered(j.process, terminalPatience), input)
	if !j.process.WaitsForInput() {
		result.Unfinished = j.process.Done()
	}
	return result, err
}

// follow types any input, and reports on the job when it ends or is ready. The call's own pattern and timeout come first.
func (j job) follow(ctx context.Context, seconds int, ready func() bool, input string) (Result, error) {
	if j.until != "" {
		matched, stop := expect(j.process, j.until, input)
		defer stop()
		ready, seconds = matched, defaultShellSeconds
	}
	seconds = min(cmp.Or(j.seconds, seconds), longestShellSeconds)
	deadline := time.Now().Add(time.Duration(seconds) * time.Second)
	if input != "" {
		if err := j.env.typeInput(ctx, j.process, input, deadline); err != nil {
			return j.report(""), err
		}
	}
	// A wait that ends early leaves the job running, as the result then says.
	timedOut, remark := errors.Is(j.env.await(ctx, j.process, time.Until(deadline), ready), errTimedOut), ""
	if timedOut && j.until != "" {
		remark = fmt.Sprintf("no new output matched until in %d s; ", seconds)
	}
	result := j.report(remark)
	result.Waited = result.Waited || timedOut && input == ""
	return result, nil
}

// report returns the job's new output and its status, which follows the remark.
func (j job) report(remark string) Result {
	// The status comes first, so that a job that is said to be over has no output left.
	status, done := j.process.Status()
	summary, note := "running", fmt.Sprintf("job %d is still running", j.id)
	switch {
	case done:
		summary, note = describeExit(status)
		note = fmt.Sprintf("job %d has ended, %s", j.id, note)
	case j.process.WaitsForInput():
		summary, note = "waits for input", fmt.Sprintf("job %d waits for input", j.id)
	case j.isNew:
		summary, note = fmt.Sprintf("job %d", j.id), fmt.Sprintf("job %d is running; jobs end when zettcode exits", j.id)
	}
	output := j.env.shellOutput(j.process)
	switch {
	case output != "" || remark != "":
	case j.isNew:
		remark = "no output; "
	default:
		remark = "no new output; "
	}
	return Result{
		Text:    withNotes(output, append([]string{remark + note}, sandboxNotes(j.process)...)...),
		IsError: status.Code != 0 && !errors.Is(status.Cause, errJobKilled),
		Job:     j.id,
		Waited:  !done && output != "" && !j.process.WaitsForInput(),
		Display: messages.Display{Summary: summary, Quiet: output == ""},
	}
}
