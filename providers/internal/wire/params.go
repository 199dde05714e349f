package wire

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/segmentio/encoding/json"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// Params collects the fields of one body, apart from the conversation.
//
// When a complaint fits several options, the one that was tried first is
// given up. So a codec tries the more specific ones first.
type Params struct {
	Model    config.Model
	Endpoint *providers.Endpoint
	Request  providers.Request
	// Lead, if set, is an item that goes before the conversation.
	Lead any

	fields   map[string]any
	rejected map[string]bool
	options  []option
}

func newParams(model config.Model, endpoint *providers.Endpoint, request providers.Request, rejected map[string]bool) *Params {
	if len(model.ReasoningEfforts) > 0 && request.Effort != "" {
		request.Effort = request.Effort.Nearest(model.ReasoningEfforts)
	}
	fields := map[string]any{"model": model.Model, "stream": true}
	return &Params{Model: model, Endpoint: endpoint, Request: request, fields: fields, rejected: rejected}
}

// Set sets a field that the request cannot do without.
func (p *Params) Set(field string, value any) { p.fields[field] = value }

// Offer sets a field unless the server has rejected it, and reports whether it did.
func (p *Params) Offer(field string, value any, otherSigns ...string) bool {
	ok := p.Try(field, append(otherSigns, field)...)
	if ok {
		p.Set(field, value)
	}
	return ok
}

// Try reports whether the request may use something that the server could
// reject, with a complaint that holds one of the lower-case signs.
func (p *Params) Try(name string, signs ...string) bool {
	return p.try(option{name: name, signs: signs})
}

// TryThisTime is [Params.Try] for a rejection that depends on the conversation. It is not remembered or announced.
func (p *Params) TryThisTime(name string, signs ...string) bool {
	return p.try(option{name: name, signs: signs, passing: true, quiet: true})
}

// TryEffort is [Params.Try] for the request's effort. Each level is rejected by itself, since models accept different ones.
func (p *Params) TryEffort(signs ...string) bool {
	return p.Request.Effort != "" && p.Try(fmt.Sprintf("the reasoning effort %q", p.Request.Effort), signs...)
}

func (p *Params) try(o option) bool {
	if p.rejected[o.name] {
		return false
	}
	p.options = append(p.options, o)
	return true
}

// OutputLimit returns the lower of the model's and the request's limits, or zero if neither has one.
func (p *Params) OutputLimit() int {
	model, request := p.Model.MaxOutputTokens, p.Request.MaxOutputTokens
	return min(cmp.Or(model, request), cmp.Or(request, model))
}

// OfferTemperature offers the model's temperature, if it has one.
func (p *Params) OfferTemperature() {
	if p.Model.Temperature != nil {
		p.Offer("temperature", *p.Model.Temperature)
	}
}

// OfferOpenAI offers the fields that Chat Completions and Responses have in common.
func (p *Params) OfferOpenAI() {
	p.OfferTemperature()
	if p.Request.Sequential && len(p.Request.Tools) > 0 {
		p.Offer("parallel_tool_calls", false)
	}
	if p.Request.SessionID != "" && p.Endpoint.At("api.openai.com") {
		p.Offer("prompt_cache_key", plain.Head(p.Request.SessionID, 64))
	}
}

// OpenAIEffort returns the request's effort as OpenAI spells it.
func (p *Params) OpenAIEffort() string {
	if p.Request.Effort == messages.EffortOff {
		return "none"
	}
	return string(p.Request.Effort)
}

// Schema returns a tool's schema, or that of no arguments if it has none.
func Schema(tool messages.ToolSpec) json.RawMessage {
	if len(tool.Schema) == 0 {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return tool.Schema
}

// body returns the pieces of the body. Those of the conversation are the history's own bytes.
func (p *Params) body(list string, history *history) ([][]byte, error) {
	maps.Copy(p.fields, p.Model.ExtraBody)
	delete(p.fields, list)
	head, err := json.Append(make([]byte, 0, 8<<10), p.fields, json.SortMapKeys)
	if err = cmp.Or(err, history.err); err != nil {
		return nil, &providers.Error{Kind: providers.KindBadRequest,
			Message: fmt.Sprintf("The request cannot be written as JSON: %v. Check extra_body and the schemas of the tools.", err)}
	}
	head = fmt.Appendf(head[:len(head)-1], `,%q:[`, list)
	items := history.pieces()
	if p.Lead != nil {
		head = append(head, JSON(p.Lead)...)
	} else if len(items[0]) > 0 {
		items[0] = items[0][len(","):]
	}
	return append(append([][]byte{head}, items...), []byte("]}")), nil
}

// JSON encodes a value that consists of strings, numbers and valid JSON, and so cannot fail.
func JSON(value any) json.RawMessage {
	data, _ := json.Append(nil, value, json.SortMapKeys)
	return data
}
