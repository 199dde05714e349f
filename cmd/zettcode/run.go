package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

func runCommand(f *flags) *cobra.Command {
	command := &cobra.Command{
		Use:   "run [PROMPT]",
		Short: "Carry out one request, without the screen",
		Long: "Carry out one request. The answer goes to stdout and progress to stderr.\n" +
			"Piped input is appended to the prompt; \"-\" waits for it however long it takes.",
		Example: "  zettcode run --permission safe \"fix the failing test\"\n  git diff | zettcode run \"review this\"",
	}
	f.registerWorktree(command)
	asJSON := command.Flags().Bool("json", false, "print one JSON event per line")
	var options requestFlags
	options.register(command, f)
	format := inputText
	command.Flags().Var(&format, "input-format", "text, or json for a whole conversation: an input on each line of stdin, and an event on each of stdout")
	_ = command.RegisterFlagCompletionFunc("input-format", choices(inputFormats())) // The flag exists.
	var limit timeout
	command.Flags().Var(&limit, "timeout", "stop after this long, such as 90s or 10m")
	command.RunE = func(command *cobra.Command, arguments []string) error {
		request, err := options.request()
		if err != nil {
			return err
		}
		if format == inputJSON || f.ephemeral {
			// A write to a program that has gone would kill the process before its run is stored, or its files are removed.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		}
		ctx, stop := interruptible(command.Context(), time.Duration(limit))
		defer stop()
		client, err := f.open(zettcode.WithHeadless(), zettcode.Configure(format.configure))
		if err != nil {
			return err
		}
		if format == inputJSON {
			return errors.Join(converse(ctx, client, request, arguments), client.Close())
		}
		request.Unattended = true
		prompt, err := readPrompt(ctx, arguments, &request)
		if err == nil {
			awaitServers(ctx, client)
			request, err = withPrompt(ctx, client, request, prompt)
		}
		if err == nil {
			report := newProgress(request).report
			if *asJSON {
				report = reportJSON
			}
			err = run(ctx, client, request, report)
			if !f.ephemeral && (errors.Is(err, errMaxTurns) || errors.Is(err, errTimeout)) {
				err = fmt.Errorf("%w, or go on with --continue", err)
			}
		}
		return errors.Join(err, client.Close())
	}
	return command
}

var errMaxTurns = errors.New("Raise --max-turns") //nolint:staticcheck // it follows a sentence

// nameTheFlag replaces the error at the limit of model calls, whose advice is for the screen.
func nameTheFlag(end messages.Finished, client *zettcode.Client, request zettcode.Request) messages.Finished {
	if end.Stop == messages.StopMaxIterations {
		end.Err = fmt.Errorf("stopped after %s. %w", plain.Count(cmp.Or(request.MaxIterations, client.Config().MaxIterations), "model call"), errMaxTurns)
	}
	return end
}

// awaitServers waits before the run does, to say why, and since the prompt may be a server's command.
func awaitServers(ctx context.Context, client *zettcode.Client) {
	slow := time.AfterFunc(3*time.Second, func() { notef("Waiting up to a minute for MCP servers to start…") })
	defer slow.Stop()
	_, _ = client.CheckServers(ctx) // The run reports those that failed.
}

func run(ctx context.Context, client *zettcode.Client, request zettcode.Request, report func(zettcode.Event) error) (err error) {
	var calls callLog
	for event, failure := range client.Session().Run(ctx, request) {
		if event == nil {
			id := client.Session().ID()
			event = messages.Finished{Meta: messages.Meta{Session: id, Seq: 1}, Result: messages.Result{SessionID: id, Stop: messages.StopError}, Err: failure}
		}
		calls.add(event)
		err = failure
		if end, ok := event.(messages.Finished); ok {
			if !request.Plan && calls.gaveUp(ctx, client.Session(), end.Result) {
				end.Stop, end.Output, end.Err = messages.StopBlocked, nil, errDenied
			}
			end = nameTheFlag(end, client, request)
			event, err = end, end.Err
		}
		writeErr := writeUntil(ctx, func() error {
			switch event := event.(type) {
			case messages.ApprovalRequested:
				noteDenied(event.Approval, client.Permission())
			case messages.Finished:
				noteDenials(event.Denied)
			}
			return report(event)
		})
		if writeErr != nil {
			return fmt.Errorf("cannot write the output: %w", writeErr)
		}
	}
	return err
}
