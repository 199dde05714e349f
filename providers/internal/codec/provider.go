// Package codec is what the codecs of the three APIs share: it builds a body
// from messages that were encoded once, reads the event stream, and finds a
// request that the server accepts when it rejects something optional.
package codec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// API is what is particular to one API.
type API struct {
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
	api      API
	model    config.Model
	endpoint *providers.Endpoint
	origin   string

	mu sync.Mutex
	// rejected names the options that the server does not accept.
	rejected map[string]bool
}

// New returns the provider that speaks to a model through a codec.
func New(api API, model config.Model, client *http.Client) providers.Provider {
	endpoint := providers.NewEndpoint(model, client)
	if path := endpoint.Quirks().ModelPath; path != "" {
		api.Path = strings.Replace(path, "{model}", url.PathEscape(model.Model), 1)
	}
	origin := fmt.Sprintf("%s:%s@%s", api.Name, model.Model, model.EndpointID())
	return &provider{api: api, model: model, endpoint: endpoint, origin: origin, rejected: map[string]bool{}}
}

// Format prints the model's name and the address, without credentials.
func (p *provider) Format(f fmt.State, verb rune) { p.endpoint.Format(f, verb) }

// LogValue is the model's name and the address, without credentials.
func (p *provider) LogValue() slog.Value { return p.endpoint.LogValue() }

// Stream implements [providers.Provider]. While the server rejects something
// that the request can do without, it asks again at once. Each round drops
// one more thing, so the rounds end.
func (p *provider) Stream(ctx context.Context, request providers.Request, emit func(messages.Event)) (providers.Reply, error) {
	if n := len(request.Messages); n > 0 && request.Messages[n-1].Role == messages.RoleAssistant {
		// Servers take a final reply as text to complete, or refuse it.
		request.Messages = append(slices.Clip(request.Messages), messages.User(messages.Text("Continue.")))
	}
	history := p.takeHistory(request)
	defer request.Cache.Swap(history)

	p.mu.Lock()
	rejections := rejections{rejected: maps.Clone(p.rejected), omitted: history.omitted}
	p.mu.Unlock()
	for {
		params := newParams(p, request, rejections.rejected)
		history.update(params, p.api.Prepare(params), rejections.omitted)
		body, err := params.body(p.api.List, history)
		if err != nil {
			return providers.Reply{}, err
		}
		accepted := sync.OnceFunc(func() { p.commit(rejections, history, emit) })
		draft := &Draft{Binding: history.binding(), LongCache: params.cacheMark == longMark, effort: params.Request.Effort, emit: emit, begin: accepted}
		logEnd := p.logRequest(ctx, params.Request, body)
		err = p.roundTrip(ctx, params.Endpoint, body, draft)
		logEnd(draft, err)
		failure, _ := errors.AsType[*providers.Error](err)
		if err == nil {
			accepted()
		}
		if failure == nil || failure.Kind != providers.KindBadRequest || draft.size > 0 || !rejections.dropRejected(failure.Detail, params, history) {
			return p.reply(draft), err
		}
		logging.From(ctx).Warn("model option dropped", "option", rejections.dropped[len(rejections.dropped)-1].name, "reason", failure.Detail)
	}
}

func (p *provider) reply(draft *Draft) providers.Reply {
	reply := draft.reply(p.origin)
	if draft.refusal != "" {
		reply.Stop, reply.Refusal = messages.StopRefused, p.quote(draft.refusal)
	}
	return reply
}

// logRequest logs the shape of a request, never its text, and returns the function that logs its end.
func (p *provider) logRequest(ctx context.Context, request providers.Request, body providers.Body) func(*Draft, error) {
	log := logging.From(ctx)
	if !log.Enabled(ctx, slog.LevelInfo) {
		return func(*Draft, error) {}
	}
	start := time.Now()
	log.Info("model request", "api", p.api.Name, "model", p.model.Model, "url", p.endpoint.URL().String(),
		"messages", len(request.Messages), "tools", len(request.Tools), "bytes", body.Len(), "effort", request.Effort)
	return func(draft *Draft, err error) {
		outcome := []any{"stop", cmp.Or(draft.Stop, messages.StopDone), "input_tokens", draft.Usage.InputTokens, "output_tokens", draft.Usage.OutputTokens}
		if err != nil {
			outcome = []any{"error", err}
		}
		log.With("duration", time.Since(start)).Info("model request ended", outcome...)
	}
}

// commit remembers the rejections, and tells the user. It waits for an
// answer, because an error may name a parameter that is not at fault.
func (p *provider) commit(rejections rejections, history *encodedHistory, emit func(messages.Event)) {
	history.omitted = rejections.omitted
	for _, dropped := range rejections.dropped {
		p.mu.Lock()
		known := p.rejected[dropped.name]
		if !dropped.oneOff {
			p.rejected[dropped.name] = true
		}
		p.mu.Unlock()
		if !known && !dropped.quiet {
			emit(messages.Notice{Text: fmt.Sprintf("%s rejected %s, so the request was sent again %s.", p.model.Name(), dropped.name, dropped.outcome())})
		}
	}
}
