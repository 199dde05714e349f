package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/plain"
	reviews "github.com/zettcode/zettcode/internal/review"
	"github.com/zettcode/zettcode/messages"
)

var (
	errFindings   = errors.New("the changes fail the review")
	errAllSkipped = errors.New("every changed file was skipped, so nothing was reviewed. Check those files yourself")
)

const never messages.Severity = "never"

func reviewCommand(f *flags) *cobra.Command {
	command := &cobra.Command{
		Use:   "review [FOCUS]",
		Short: "Review uncommitted work, a branch or a commit",
		Long: "Have a read-only subagent review changes in git, by default the uncommitted ones. The findings go to stdout.\n" +
			"The exit status is 3 if one is as severe as --fail-on, and 1 if the review could not be finished.",
		Example: "  zettcode review\n  zettcode review --base origin/main --json \"look at the locking\"",
	}
	var (
		request zettcode.ReviewRequest
		limit   timeout
	)
	set, thresholds := command.Flags(), append(messages.Severities(), never)
	set.Bool("uncommitted", false, "review the staged, unstaged and untracked changes (the default)")
	set.BoolVar(&request.Branch, "branch", false, "review all since this branch left the main one")
	set.StringVar(&request.Base, "base", "", "review all since this branch left that `branch`")
	set.StringVar(&request.Commit, "commit", "", "review the commit with this `id`")
	failOn := set.String("fail-on", string(messages.SeverityHigh), "the least `severity` that fails: "+plain.List(thresholds))
	_ = command.RegisterFlagCompletionFunc("fail-on", choices(thresholds)) // The flag exists.
	set.Var((*maxCost)(&request.MaxCost), "max-cost", "stop once the review has cost this `amount`")
	set.Var(&limit, "timeout", "stop after this long, such as 90s or 10m")
	asJSON := jsonFlag(command)
	f.registerWorktree(command)
	command.RunE = func(command *cobra.Command, arguments []string) error {
		threshold := messages.Severity(*failOn)
		if !slices.Contains(thresholds, threshold) {
			return usagef("--fail-on %q is no severity. %s", plain.Line(*failOn, 40), plain.Suggest(*failOn, thresholds))
		}
		if set.Changed("uncommitted") && request.Changes != (zettcode.Changes{}) {
			return usagef("give only one of --uncommitted, --branch, --base and --commit")
		}
		// A variable that CI has not set must not pass for a clean review.
		if set.Changed("base") && request.Base == "" || set.Changed("commit") && request.Commit == "" {
			return usagef("--base and --commit need a name")
		}
		ctx, stop := interruptible(command.Context(), time.Duration(limit))
		defer stop()
		client, err := f.open(zettcode.WithHeadless())
		if err != nil {
			return err
		}
		request.Focus, request.Progress = strings.Join(arguments, " "), reviewProgress(ctx)
		review, err := client.Session().Review(ctx, request)
		if errors.Is(err, errTimeout) {
			err = fmt.Errorf("%w of %v. Raise --timeout, or review less", errTimeout, &limit)
		} else if err == nil && reviews.MissedAll(review) {
			err = errAllSkipped
		}
		written := writeUntil(ctx, func() error { return printReview(review, err, *asJSON) })
		if failing := len(review.AtLeast(threshold)); err == nil && written == nil && failing > 0 {
			err = fmt.Errorf("%w, with %s of severity %s or worse", errFindings, plain.Count(failing, "finding"), threshold)
		}
		return errors.Join(err, written, client.Close())
	}
	return command
}

// reviewProgress reports the parts as they start, and what their reviewers read.
func reviewProgress(ctx context.Context) func(zettcode.Event) {
	activities := map[string]string{}
	return func(event zettcode.Event) {
		var line string
		switch event := event.(type) {
		case messages.ToolStarted:
			line = "● " + event.Call.Action.Subject + " " + event.Call.Action.Detail
		case messages.SubagentUpdated:
			if event.Activity != activities[event.CallID] {
				activities[event.CallID], line = event.Activity, "  "+event.Activity
			}
		case messages.FellBack:
			line = event.Text()
		case messages.Notice:
			line = event.Text
		}
		if line != "" {
			_ = writeUntil(ctx, func() error { notef("%s", line); return nil })
		}
	}
}

// printReview also prints what a review found before it failed, but never lets that look clean.
func printReview(review messages.Review, failure error, asJSON bool) error {
	if asJSON {
		printed := struct {
			messages.Review
			Error string `json:"error,omitempty"`
		}{Review: review}
		// Scripts get lists, never null.
		printed.Findings, printed.Skipped = append([]messages.Finding{}, review.Findings...), append([]messages.SkippedFile{}, review.Skipped...)
		if failure != nil {
			printed.Error = failure.Error()
		}
		return printJSON(printed)
	}
	text := review.Text()
	switch {
	case errors.Is(failure, errAllSkipped):
		text = "No change could be reviewed."
	case failure != nil && len(review.Findings) == 0:
		return nil
	case failure != nil:
		text = "The review is not complete.\n" + text
	case review.Files == 0:
		text = "There is nothing to review."
	}
	// They go with the findings, since a CI job keeps only those.
	for i, file := range review.Skipped {
		if i == 0 {
			text += "\n"
		}
		text += fmt.Sprintf("\nNot reviewed: %s (%s)", cell(file.Path), file.Reason)
	}
	return printAnswer(text)
}
