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
	return encoder{}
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

// replay is the stored Replay of a part.
type replay struct {
	ID        string `json:"id,omitempty"`
	Phase     string `json:"phase,omitempty"`
	Encrypted string `json:"encrypted,omitempty"`
	// Verbatim means that the part's text is the reasoning itself, not a summary.
	Verbatim bool `json:"verbatim,omitempty"`
}

type inputItem struct {
	Type      string  `json:"type"`
	ID        string  `json:"id,omitempty"`
	Role      string  `json:"role,omitempty"`
	Status    string  `json:"status,omitempty"`
	Phase     string  `json:"phase,omitempty"`
	Content   []part  `json:"content,omitempty"`
	Summary   *[]part `json:"summary,omitempty"`
	Encrypted string  `json:"encrypted_content,omitempty"`
	CallID    string  `json:"call_id,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments string  `json:"arguments,omitempty"`
	// Output is a string or []part.
	Output any `json:"output,omitempty"`
}

type part struct {
	Type        string          `json:"type"`
	Text        string          `json:"text,omitempty"`
	Refusal     string          `json:"refusal,omitempty"`
	ImageURL    string          `json:"image_url,omitempty"`
	Detail      string          `json:"detail,omitempty"`
	Annotations json.RawMessage `json:"annotations,omitempty"`
}

const maxIdentifier = 64

type encoder struct{}

func (encoder) Encode(turn []*messages.Message, _ messages.Role) (items []any, markable bool) {
	for _, m := range turn {
		switch m.Role {
		case messages.RoleAssistant:
			items = replyItems(m)
		case messages.RoleTool:
			result := inputItem{Type: "function_call_output", CallID: wire.Identifier(m.Result.CallID, maxIdentifier), Output: wire.Lines(m)}
			if wire.HasImage(m) {
				result.Output = inputParts(m)
			}
			items = append(items, result)
		default:
			items = append(items, inputItem{Type: "message", Role: "user", Content: inputParts(m)})
		}
	}
	return items, false
}

func inputParts(m *messages.Message) []part {
	var parts []part
	for _, p := range m.Parts {
		switch p.Kind {
		case messages.PartText:
			parts = append(parts, part{Type: "input_text", Text: p.Text})
		case messages.PartImage:
			parts = append(parts, part{Type: "input_image", ImageURL: wire.DataURL(p.Image), Detail: "auto"})
		}
	}
	return parts
}

func replyItems(m *messages.Message) (items []any) {
	// An item's id ties it to the reasoning before it, and is refused without that.
	tied := false
	for _, p := range m.Parts {
		stored := wire.Replay[replay](p.Replay)
		id := func(prefix string) string {
			if tied && strings.HasPrefix(stored.ID, prefix) && len(stored.ID) <= maxIdentifier {
				return stored.ID
			}
			return ""
		}
		switch {
		case p.Kind == messages.PartReasoning && (stored.Encrypted != "" || stored.Verbatim):
			tied = true
			items = append(items, reasoningItem(p.Text, stored))
		case p.Kind == messages.PartText:
			items = append(items, inputItem{Type: "message", ID: id("msg"), Role: "assistant", Status: "completed", Phase: stored.Phase,
				Content: []part{{Type: "output_text", Text: p.Text, Annotations: json.RawMessage("[]")}}})
		case p.Kind == messages.PartCall:
			items = append(items, inputItem{Type: "function_call", ID: id("fc"), CallID: wire.Identifier(p.Call.ID, maxIdentifier),
				Name: wire.Identifier(p.Call.Name, maxIdentifier), Arguments: string(p.Call.Arguments)})
		}
	}
	return items
}

func reasoningItem(text string, stored replay) inputItem {
	item := inputItem{Type: "reasoning", ID: stored.ID, Encrypted: stored.Encrypted, Summary: &[]part{}}
	switch {
	case text == "":
	case stored.Verbatim:
		item.Content = []part{{Type: "reasoning_text", Text: text}}
	default:
		item.Summary = &[]part{{Type: "summary_text", Text: text}}
	}
	return item
}
