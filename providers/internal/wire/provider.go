// Package wire is what the codecs of the three APIs share: it builds a body
// from messages that were encoded once, reads the event stream, and finds a
// request that the server accepts when it rejects something optional.
package wire

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// Codec is what is particular to one API.
type Codec struct {
	// Name is part of every stored reply's Origin, and so must never change.
	Name string
	// Path follows the base URL.
	Path string
	// List is the field of the body that holds the conversation.
	List   string
	Images ImageLimits
	// Prepare sets the other fields of the body, and returns the encoder for the conversation.
	Prepare    func(*Params) Encoder
	NewDecoder func(*Draft) Decoder
}

type provider struct {
	codec    Codec
	model    config.Model
	endpoint *providers.Endpoint
	origin   string

	mu sync.Mutex
	// rejected names the options that the server does not accept.
	rejected map[string]bool
}

// New returns the provider that speaks to a model through a codec.
func New(codec Codec, model config.Model, client *http.Client) providers.Provider {
	endpoint := providers.NewEndpoint(model, client)
	origin := fmt.Sprintf("%s:%s@%s", codec.Name, model.Model, Digest(endpoint.URL().String(), 8))
	return &provider{codec: codec, model: model, endpoint: endpoint, origin: origin, rejected: map[string]bool{}}
}

// Stream implements [providers.Provider]. While the server rejects something
// that the request can do without, it asks again at once. Each round gives up
// one more thing, so the rounds end.
func (p *provider) Stream(ctx context.Context, request providers.Request, emit func(messages.Event)) (providers.Reply, error) {
	if n := len(request.Messages); n > 0 && request.Messages[n-1].Role == messages.RoleAssistant {
		// Servers take a final reply as text to complete, or refuse it.
		request.Messages = append(slices.Clip(request.Messages), messages.User(messages.Text("Continue.")))
	}
	history := p.takeHistory(request)
	defer request.Cache.Swap(history)

	p.mu.Lock()
	plan := plan{rejected: maps.Clone(p.rejected), withheld: history.withheld}
	p.mu.Unlock()
	for {
		params := newParams(p.model, p.endpoint, request, plan.rejected)
		history.update(request.Messages, p.codec.Prepare(params), plan.withheld)
		body, err := params.body(p.codec.List, history)
		if err != nil {
			return providers.Reply{}, err
		}
		accepted := sync.OnceFunc(func() { p.adopt(plan, history, emit) })
		draft := &Draft{emit: emit, begin: accepted}
		err = p.exchange(ctx, body, draft)
		failure, _ := errors.AsType[*providers.Error](err)
		if err == nil {
			accepted()
		}
		if failure == nil || failure.Kind != providers.KindBadRequest || draft.size > 0 || !plan.concede(failure.Detail, params, history) {
			return draft.reply(p.origin), err
		}
	}
}

// adopt keeps a plan's concessions, and tells the user. It waits for an
// answer, because a complaint may name a parameter that is not at fault.
func (p *provider) adopt(plan plan, history *history, emit func(messages.Event)) {
	history.withheld = plan.withheld
	for _, given := range plan.conceded {
		p.mu.Lock()
		known := p.rejected[given.name]
		if !given.passing {
			p.rejected[given.name] = true
		}
		p.mu.Unlock()
		if !known && !given.quiet {
			emit(messages.Notice{Text: fmt.Sprintf("%s rejected %s, so the request was sent again without that.", p.model.Name(), given.name)})
		}
	}
}
