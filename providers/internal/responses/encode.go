package responses

import (
	"strings"

	"github.com/segmentio/encoding/json"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/internal/codec"
)

// replay is the stored Replay of a part.
type replay struct {
	ID        string `json:"id,omitempty"`
	Phase     string `json:"phase,omitempty"`
	Encrypted string `json:"encrypted,omitempty"`
	// Verbatim means that the part's text is the reasoning itself, not a summary.
	Verbatim bool `json:"verbatim,omitempty"`
}

type inputItem struct {
	Type      string           `json:"type"`
	ID        string           `json:"id,omitempty"`
	Role      string           `json:"role,omitempty"`
	Status    string           `json:"status,omitempty"`
	Phase     string           `json:"phase,omitempty"`
	Content   []part           `json:"content,omitempty"`
	Summary   *[]part          `json:"summary,omitempty"`
	Encrypted string           `json:"encrypted_content,omitempty"`
	CallID    string           `json:"call_id,omitempty"`
	Name      string           `json:"name,omitempty"`
	Namespace string           `json:"namespace,omitempty"`
	Arguments string           `json:"arguments,omitempty"`
	Input     *string          `json:"input,omitempty"`
	Reasoning *reasoningConfig `json:"reasoning,omitempty"`
	// Output is a string or []part.
	Output any `json:"output,omitempty"`
}

type reasoningConfig struct {
	Effort  string `json:"effort"`
	Summary string `json:"summary,omitempty"`
}

type part struct {
	Type        string          `json:"type"`
	Text        string          `json:"text,omitempty"`
	Refusal     string          `json:"refusal,omitempty"`
	ImageURL    string          `json:"image_url,omitempty"`
	Detail      string          `json:"detail,omitempty"`
	Annotations json.RawMessage `json:"annotations,omitempty"`
}

const (
	maxIdentifier = 64

	functionCall = "function_call"
	customCall   = "custom_tool_call"
	effortUpdate = "configuration_update"
)

type encoder struct {
	movesImages bool // llama.cpp: a call's output holds only text
	// customTools has the names of the request's free-form tools, joined by spaces, since an encoder must be comparable.
	customTools string
	// namespace holds the tools, and each call names it. A ChatGPT plan takes them in no other way.
	namespace string
}

// callType goes by the request's tools, not by how a call first came: that may have been from another API or model.
func (e encoder) callType(tool string) string {
	if plain.Listed(e.customTools, tool) {
		return customCall
	}
	return functionCall
}

func (e encoder) Encode(turn []*messages.Message, _ messages.Role) (items []any, markable bool) {
	if e.movesImages && turn[0].Role == messages.RoleTool {
		var moved *messages.Message
		turn, moved = codec.MoveImages(turn)
		if len(moved.Parts) > 0 {
			turn = append(turn, moved)
		}
	}
	for _, m := range turn {
		switch m.Role {
		case messages.RoleAssistant:
			items = e.replyItems(m)
		case messages.RoleTool:
			result := inputItem{Type: e.callType(m.Result.Name) + "_output", CallID: codec.Identifier(m.Result.CallID, maxIdentifier), Output: codec.Lines(m)}
			if codec.HasImage(m) {
				result.Output = inputParts(m)
			}
			items = append(items, result)
		default:
			items = append(items, inputItem{Type: "message", Role: "user", Content: inputParts(m)})
		}
	}
	return items, false
}

// EncodeEffort implements [codec.EffortEncoder].
func (encoder) EncodeEffort(effort messages.Effort) any {
	return inputItem{Type: effortUpdate, Reasoning: &reasoningConfig{Effort: codec.OpenAIEffort(effort)}}
}

func inputParts(m *messages.Message) []part {
	var parts []part
	for _, p := range m.Parts {
		switch p.Kind {
		case messages.PartText:
			parts = append(parts, part{Type: "input_text", Text: p.Text})
		case messages.PartImage:
			parts = append(parts, part{Type: "input_image", ImageURL: codec.DataURL(p.Image), Detail: "auto"})
		}
	}
	return parts
}

func (e encoder) replyItems(m *messages.Message) (items []any) {
	// An item's id ties it to the reasoning before it, and is refused without that.
	tied := false
	for _, p := range m.Parts {
		stored := codec.Replay[replay](p.Replay)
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
			item := inputItem{Type: e.callType(p.Call.Name), CallID: codec.Identifier(p.Call.ID, maxIdentifier), Name: codec.Identifier(p.Call.Name, maxIdentifier)}
			item.Namespace = e.namespace
			if item.Type == customCall {
				item.ID, item.Input = id("ctc"), new(freeFormInput(p.Call.Arguments))
			} else {
				item.ID, item.Arguments = id("fc"), string(p.Call.Arguments)
			}
			items = append(items, item)
		}
	}
	return items
}

// freeFormInput falls back on the whole arguments, for a call that was made as a function with other fields.
func freeFormInput(arguments json.RawMessage) string {
	var known codec.FreeFormArguments
	if json.Unmarshal(arguments, &known) != nil || known.Input == "" {
		return string(arguments)
	}
	return known.Input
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
