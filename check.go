package zettcode

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/builtin"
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
	models := c.Config().Models
	checks := make([]ModelCheck, len(models))
	var all sync.WaitGroup
	for i, model := range models {
		all.Go(func() { checks[i] = checkModel(ctx, model, c.options.providers[model.Name()]) })
	}
	all.Wait()
	return checks, nil
}

// CheckModel is [Client.CheckModels] for one entry that need not be configured.
func CheckModel(ctx context.Context, model config.Model) ModelCheck {
	return checkModel(ctx, model, nil)
}

func checkModel(ctx context.Context, model config.Model, provider providers.Provider) ModelCheck {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
	}
	check := ModelCheck{Model: model.Name()}
	if provider == nil {
		var err error
		if model, err = model.Resolve(); err != nil {
			check.Detail = err.Error()
			return check
		}
		client := providers.NewHTTPClient()
		defer client.CloseIdleConnections()
		provider = builtin.New(model, client)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	request := providers.Request{
		System: "This is a connection test.", Messages: []*messages.Message{messages.User(messages.Text("Answer with the word OK."))},
		Effort: messages.EffortOff.Nearest(model.ReasoningEfforts),
	}
	start := time.Now()
	_, err := providers.Call(ctx, provider, request, func(event Event) {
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
