package zettcode

import (
	"context"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/models"
	"github.com/zettcode/zettcode/messages"
)

// Settings returns the session's model, effort and level. It starts with the client's.
func (s *Session) Settings() (messages.Settings, error) {
	own, err := s.actor.Settings()
	own.Model.Efforts, own.Model.Prices = slices.Clone(own.Model.Efforts), slices.Clone(own.Model.Prices)
	return own, s.client.explain(err)
}

// UseModel is [Client.UseModel] for this session alone.
func (s *Session) UseModel(name string) (ModelInfo, error) {
	var info ModelInfo
	err := s.change(func(messages.Settings) (messages.Settings, error) {
		entry, err := s.client.settings.Get().Model(name)
		if err == nil {
			info = models.Info(entry, true)
			_, err = s.client.models.Connect(entry)
		}
		return messages.Settings{Model: models.Info(entry, true)}, err
	})
	return info, err
}

// UseEffort is [Client.UseEffort] for this session alone.
func (s *Session) UseEffort(effort Effort) error {
	return s.change(func(own messages.Settings) (messages.Settings, error) {
		parsed, err := models.ParseEffort(own.Model, effort)
		return messages.Settings{Effort: parsed}, err
	})
}

// UsePermission is [Client.UsePermission] for this session and its subagents alone.
func (s *Session) UsePermission(level Permission) error {
	return s.change(func(messages.Settings) (messages.Settings, error) {
		parsed, err := config.ParsePermission(level)
		return messages.Settings{Permission: parsed}, err
	})
}

// change sets the fields that choose returns. No change of the client's comes in between.
func (s *Session) change(choose func(own messages.Settings) (messages.Settings, error)) error {
	s.client.switching.RLock()
	defer s.client.switching.RUnlock()
	own, err := s.Settings()
	if err != nil {
		return err
	}
	chosen, err := choose(own)
	if err == nil {
		s.actor.ChangeSettings(chosen)
	}
	return err
}

// UsePlan switches plan mode, in which every change is refused and the model
// is asked for a plan. It applies from the next tool call, and lasts through a resume.
func (s *Session) UsePlan(on bool) error { return s.client.explain(s.actor.SetPlan(on)) }

// UseCheck sets the command that must succeed before a run is done, from the next run. An empty one means no check.
// Once the session has run with it, it lasts through a resume in the same workspace, unless the level is lower.
// It runs whenever the model would stop. A failure goes back to the model up to 3 times, and then ends the run with [messages.StopCheckFailed].
func (s *Session) UseCheck(command string) error {
	s.actor.SetCheck(strings.TrimSpace(command))
	return s.check()
}

// Handlers say who answers a session's approvals and questions.
type Handlers struct {
	// Approval and Question are as for [WithApprovalHandler] and [WithQuestionHandler]. Either may be nil.
	Approval func(context.Context, messages.Approval) messages.Decision
	Question func(context.Context, messages.Question) messages.Answer
	// Manual is as for [WithManualAnswers].
	Manual bool
}

// UseHandlers replaces, for this session and from its next request, all that the client's options have set.
func (s *Session) UseHandlers(handlers Handlers) error {
	s.actor.SetHandlers(actors.Handlers(handlers))
	return s.check()
}
