package models_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/models"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// failing uses 600 tokens for each of its errors.
type failing struct{ errors []*providers.Error }

func (f *failing) Stream(context.Context, providers.Request, func(messages.Event)) (providers.Reply, error) {
	err := f.errors[0]
	f.errors = f.errors[1:]
	return providers.Reply{Usage: messages.Usage{InputTokens: 600}}, err
}

func TestAttemptsArePricedEachByItsOwnSize(t *testing.T) {
	entry := config.Model{BaseURL: "http://127.0.0.1:1"}.WithListing(messages.ModelSpec{ID: "m", Prices: []messages.Price{{Input: 1e4}, {Above: 1000, Input: 5e4}}})
	provider := &failing{[]*providers.Error{{Kind: providers.KindTransient, RetryAfter: 1}, {Kind: providers.KindAuth}}}
	reply, _ := models.Model{Model: entry, Provider: provider}.Call(t.Context(), providers.Request{}, func(messages.Event) {})
	if reply.Usage.Cost != 12 || reply.Message.Usage.Cost != 6 {
		t.Errorf("all cost %g, and the last %g", reply.Usage.Cost, reply.Message.Usage.Cost)
	}
}

// slow takes a second for a reply.
type slow struct{}

func (slow) Stream(context.Context, providers.Request, func(messages.Event)) (providers.Reply, error) {
	<-time.After(time.Second)
	return providers.Reply{Message: messages.User(messages.Text("Done.")), Stop: messages.StopDone, Usage: messages.Usage{OutputTokens: 1}}, nil
}

func TestRequestsTakeTurnsOnlyIfTheyCouldUseUpTheBudget(t *testing.T) {
	entry := config.Model{BaseURL: "http://127.0.0.1:1", OutputPrice: 1000, MaxOutputTokens: 1000}
	for limit, want := range map[float64]time.Duration{0.5: 4 * time.Second, 1.5: 2 * time.Second, 3.5: time.Second} {
		synctest.Test(t, func(t *testing.T) {
			model, began := models.Model{Model: entry, Provider: slow{}, Budget: models.NewBudget(limit)}, time.Now()
			var all sync.WaitGroup
			for range 4 {
				all.Go(func() {
					if reply, err := model.Call(t.Context(), providers.Request{}, nil); err != nil || reply.Usage.Duration != time.Second {
						t.Errorf("with a limit of %g: %v, and a model time of %v", limit, err, reply.Usage.Duration)
					}
				})
			}
			all.Wait()
			if time.Since(began) != want {
				t.Errorf("with a limit of %g, all took %v", limit, time.Since(began))
			}
		})
	}
}

func TestAWindowThatAHostStatesInAnErrorIsRemembered(t *testing.T) {
	for address, want := range map[string]int{"https://models.invalid": 9000, "http://127.0.0.1:1": 128_000} {
		dir := t.TempDir()
		load := func() config.Model {
			settings := config.Default()
			settings.Catalog.Dir, settings.Models = dir, []config.Model{{Model: "m", BaseURL: address}}
			if err := settings.Normalize(); err != nil {
				t.Fatal(err)
			}
			return settings.Models[0]
		}
		model := models.Model{Model: load(), Provider: &failing{[]*providers.Error{{Kind: providers.KindOverflow, Window: 9000}}}}
		if _, err := model.Call(t.Context(), providers.Request{}, func(messages.Event) {}); err == nil || load().ContextWindow != want {
			t.Errorf("%s: %v, and then a window of %d", address, err, load().ContextWindow)
		}
	}
}
