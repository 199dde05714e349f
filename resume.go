package zettcode

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/models"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// ResumeOptions name what a stored session goes on with. What is empty stays as the session had it.
type ResumeOptions struct {
	Model  string
	Effort Effort
}

// ModelGoneError refuses to resume a session whose model is not configured as it was, since its conversation would
// go to another endpoint. It is the cause of a [*ConfigError]. Name a model to go on.
type ModelGoneError struct {
	Session string
	// Reason is a sentence that says what has become of the model.
	Reason string
	// Models are those that are configured.
	Models []ModelInfo
}

func (e *ModelGoneError) Error() string {
	names := make([]string, len(e.Models))
	for i, model := range e.Models {
		names[i] = model.Name
	}
	return fmt.Sprintf("%s To send the whole conversation to a configured model (%s), name it: zettcode -r %s -m NAME", e.Reason, plain.List(names), e.Session)
}

// resume opens a stored session with the settings of its last run. Those that it does not store are the defaults.
func (c *Client) resume(ctx context.Context, info messages.SessionInfo, defaults messages.Settings, named ResumeOptions) (*actors.Session, error) {
	run, err := c.archive.store.LastRun(ctx, info.ID)
	if err == nil {
		err = c.checkDeny(run.Deny)
	}
	if err != nil {
		return nil, err
	}
	own, err := c.resumedModel(ctx, info, defaults, named)
	if err != nil {
		return nil, err
	}
	var notice string
	own.Check, notice = c.settings.Get().ResumedCheck(run.Check)
	session, err := c.workspace.OpenSession(ctx, info.ID, own)
	if err == nil && notice != "" {
		session.Notify(notice)
	}
	return session, err
}

// resumedModel returns the defaults with the model and the effort that a stored session goes on with.
func (c *Client) resumedModel(ctx context.Context, info messages.SessionInfo, defaults messages.Settings, named ResumeOptions) (messages.Settings, error) {
	last, err := c.archive.store.LastModel(ctx, info.ID)
	if err != nil {
		return defaults, err
	}
	now := c.settings.Get()
	name := named.Model
	if name == "" && last == (messages.ModelChoice{}) && (info.Messages == 0 || len(now.Models) == 1) {
		name = defaults.Model.Name // There is nothing to send, or nothing to choose from.
	}
	if name == "" {
		if name, err = c.models.Find(now.Models, last); err != nil {
			gone := &ModelGoneError{Session: info.ID, Reason: err.Error(), Models: c.Models()}
			return defaults, &ConfigError{Message: gone.Error(), Err: gone}
		}
	}
	entry, err := now.Model(name)
	if err != nil {
		return defaults, err
	}
	if _, err := c.models.Connect(entry); err != nil {
		return defaults, err
	}
	own := defaults
	own.Model, own.Effort = models.Info(entry, true), cmp.Or(last.Effort, defaults.Effort).Nearest(entry.ReasoningEfforts)
	if named.Effort != "" {
		own.Effort, err = models.ParseEffort(own.Model, named.Effort)
	}
	return own, err
}

// checkDeny refuses a session whose last run had a deny rule that was in no file, and that this client lacks.
func (c *Client) checkDeny(earlier []string) error {
	if c.dropDeny {
		return nil
	}
	now := c.Rules()
	var missing []string
	for _, text := range earlier {
		if !slices.ContainsFunc(now, func(rule messages.Rule) bool { return rule.Action == messages.RuleDeny && c.Redact(rule.Text) == text }) {
			missing = append(missing, "--deny "+bash.Quote(text))
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return &ConfigError{Message: fmt.Sprintf("The session last ran with %s. Start zettcode with that again, or with --drop-deny to go on without it", strings.Join(missing, " "))}
}
