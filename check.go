package zettcode

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/models"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// ModelCheck says whether a model answers.
type ModelCheck struct {
	Model string `json:"model"`
	OK    bool   `json:"ok"`
	// Detail is how long the answer took, or why there was none.
	Detail string `json:"detail"`
}

// CheckModels sends one small request to each configured model, all at once.
// A model that fails is a row, not an error. The deadline of ctx bounds the wait, or else 30 seconds do.
func (c *Client) CheckModels(ctx context.Context) ([]ModelCheck, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	ctx, entries := logging.Inherit(ctx, c.workspace.Context()), c.settings.Get().Models
	checks := make([]ModelCheck, len(entries))
	var all sync.WaitGroup
	for i, entry := range entries {
		all.Go(func() {
			checks[i] = checkModel(ctx, entry, c.models)
			checks[i].Detail = c.settings.Secrets.Redact(checks[i].Detail)
		})
	}
	all.Wait()
	return checks, nil
}

// CheckModel is [Client.CheckModels] for one entry that need not be configured.
func CheckModel(ctx context.Context, model config.Model) ModelCheck {
	pool := models.NewPool(nil, secrets.New())
	defer pool.Close()
	return checkModel(ctx, model, pool)
}

func checkModel(ctx context.Context, entry config.Model, pool *models.Pool) ModelCheck {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
	}
	check := ModelCheck{Model: entry.Name()}
	model, err := pool.Get(entry)
	if err != nil {
		check.Detail = err.Error()
		return check
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	request := providers.Request{
		System: "This is a connection test.", Messages: []*messages.Message{messages.User(messages.Text("Answer with the word OK."))},
		Effort: messages.EffortOff.Nearest(model.ReasoningEfforts),
	}
	start := time.Now()
	_, err = model.Call(ctx, request, func(event Event) {
		// Whoever checks wants the reason now, not after minutes of retries.
		if retry, ok := event.(messages.Retrying); ok && retry.Wait > 0 {
			cancel(errors.New(retry.Reason))
		}
	})
	took := time.Since(start).Round(time.Millisecond)
	switch cause := context.Cause(ctx); {
	case err == nil:
		check.OK, check.Detail = true, fmt.Sprintf("answered in %v", took)
	case errors.Is(cause, context.DeadlineExceeded):
		check.Detail = fmt.Sprintf("no answer in %v. Check base_url, and that the server is running", took)
	case cause != nil:
		check.Detail = cause.Error()
	default:
		check.Detail = err.Error()
	}
	return check
}

// SandboxInfo says how commands are confined at the level [Safe].
type SandboxInfo struct {
	// Backend is "bubblewrap", "landlock", "seatbelt" or "none".
	Backend string `json:"backend"`
	// Why says why it is that one.
	Why string `json:"why"`
	// Gaps has a sentence for each promise of the sandbox that this back end cannot keep.
	Gaps []string `json:"gaps,omitempty"`
}

// Sandbox returns the back end in use. The first call tries the back ends, which takes some milliseconds.
func (c *Client) Sandbox() (SandboxInfo, error) {
	if err := c.check(); err != nil {
		return SandboxInfo{}, err
	}
	jail := c.workspace.Jail()
	return SandboxInfo{jail.Backend(), jail.Why(), jail.Gaps()}, nil
}
