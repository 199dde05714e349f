// Package responses speaks OpenAI's Responses API. Nothing is stored at the server: every request holds the whole conversation.
package responses

import (
	"net/http"
	"strings"

	"github.com/segmentio/encoding/json"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/internal/wire"
)

// New returns the provider for a resolved model entry.
func New(model config.Model, client *http.Client) providers.Provider {
	return wire.New(wire.Codec{
		Name: "responses", Path: "responses", List: "input", Images: wire.OpenAIImages(),
		Prepare: prepare, NewDecoder: newDecoder,
	}, model, client)
}

func prepare(p *wire.Params) wire.Encoder {
	const leastOutput = 16
	if strings.TrimSpace(p.Request.System) != "" {
		p.Set("instructions", p.Request.System)
	}
	if limit := p.OutputLimit(); limit > 0 {
		p.Offer("max_output_tokens", max(limit, leastOutput))
	}
	p.OfferOpenAI()
	p.Offer("include", []string{"reasoning.encrypted_content"}, "encrypted content", "reasoning.encrypted_content")
	setEffort(p)
	p.Offer("store", false)
	setTools(p)
	return encoder{movesImages: !p.Try("images inside tool results", "output of tool call should be")}
}

func setEffort(p *wire.Params) {
	reasoning := struct {
		Effort  string `json:"effort"`
		Summary string `json:"summary,omitempty"`
	}{Effort: p.OpenAIEffort()}
	if p.Request.Effort != messages.EffortOff && p.Try("reasoning summaries", "reasoning.summary", "summaries") {
		reasoning.Summary = "auto"
	}
	if p.TryEffort("reasoning", "effort", "reasoning_effort", "reasoningeffort", "thinking") {
		p.Set("reasoning", reasoning)
	}
}

func setTools(p *wire.Params) {
	type tool struct {
		Type        string          `json:"type"`
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters"`
		// Strict is on unless it is sent, and makes optional arguments required.
		Strict bool `json:"strict"`
	}
	var tools []tool
	for _, spec := range p.Request.Tools {
		tools = append(tools, tool{Type: "function", Name: spec.Name, Description: spec.Description, Parameters: wire.Schema(spec)})
	}
	if tools != nil {
		p.Set("tools", tools)
	}
}
