package zettcode

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/internal/agent"
	"github.com/zettcode/zettcode/internal/models"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/review"
	"github.com/zettcode/zettcode/messages"
)

// ReviewRequest says what to review. Its zero value reviews the uncommitted changes.
type ReviewRequest struct {
	Changes
	// Focus tells the reviewer what to look for in particular.
	Focus string
	// Model, Effort and MaxCost are those of [Request].
	Model   string
	Effort  Effort
	MaxCost float64
	// Progress gets the events of the run. It may be nil.
	Progress func(Event)
}

// Review has read-only subagents review changes in git, one for each part that fits the model's window. It is a run
// of the session, which must be idle, and the findings join its conversation. After an error, the review has what was found until then.
func (s *Session) Review(ctx context.Context, r ReviewRequest) (outcome messages.Review, err error) {
	planned, err := s.planReview(ctx, r)
	if err != nil {
		return outcome, s.client.explain(err)
	}
	var result Result
	var failures []string
	if len(planned.Parts) > 0 {
		// A review has no prompt that could name a new session.
		if info, _ := s.Info(); info.Name() == "" {
			_ = s.Rename(plain.Line("Review of "+r.name(), 80)) // If the session has failed, the run says so.
		}
		for event, failure := range s.run(ctx, func() (actors.Request, error) { return planned.Request, nil }) {
			switch event := event.(type) {
			case messages.ToolFinished:
				if event.IsError {
					reason, _, _ := strings.Cut(event.Text, "\n\n")
					failures = append(failures, reason)
				}
			case messages.Finished:
				result = event.Result
			}
			if event != nil && r.Progress != nil {
				r.Progress(event)
			}
			err = failure
		}
	}
	if err == nil && failures != nil {
		err = fmt.Errorf("the review lacks %d of %s. %s", len(failures), plain.Count(len(planned.Parts), "part"), failures[0])
	}
	outcome = planned.Outcome()
	outcome.Usage, outcome.SessionID = result.Usage, s.ID()
	return outcome, err
}

func (s *Session) planReview(ctx context.Context, r ReviewRequest) (*agent.Review, error) {
	c, options := s.client, agent.Options{Model: r.Model, Effort: r.Effort, Budget: models.NewBudget(r.MaxCost)}
	if err := cmp.Or(s.check(), c.builder.Check(ctx, options)); err != nil {
		return nil, err
	}
	// A secret of a dotenv file may have been copied into the code.
	c.settings.Secrets.Files().Discover(c.archive.workspace)
	found, err := c.gitDiff(ctx, r.Changes)
	if err != nil {
		return nil, err
	}
	hidden := c.workspace.Hidden()
	subject := review.Subject{
		Name: r.name(), Skipped: found.Omitted, Diff: strings.ToValidUTF8(found.Unified, "\uFFFD"),
		Hidden: func(path string) bool { return hidden(filepath.Join(c.archive.workspace, path)) },
	}
	if r.Commit != "" {
		subject.Context = "The files that you can read may have changed since. The commit's message: " + plain.Line(found.Message, 2000) + "\n"
	}
	if focus := strings.TrimSpace(r.Focus); focus != "" {
		subject.Context += "The user asks you to focus on this: " + c.builder.Secrets(focus).Clean(focus)
	}
	return c.builder.Review(s.actor, options, subject)
}

func (c Changes) name() string {
	switch {
	case c.Commit != "":
		return "the commit " + c.Commit
	case c.Branch || c.Base != "":
		return "the changes since this branch left " + cmp.Or(c.Base, "the main one")
	}
	return "the uncommitted changes"
}
