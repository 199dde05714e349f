package modeltest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"
	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// body has the fields of all three APIs, whose names do not clash.
type body struct {
	Model        string
	System       content
	Instructions string
	Messages     []item
	Input        []item
	Tools        []tool

	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
	MaxOutputTokens     int `json:"max_output_tokens"`

	ParallelToolCalls *bool `json:"parallel_tool_calls"`
	ToolChoice        struct {
		Sequential bool `json:"disable_parallel_tool_use"`
	} `json:"tool_choice"`

	ReasoningEffort messages.Effort `json:"reasoning_effort"`
	Reasoning       struct{ Effort messages.Effort }
	OutputConfig    struct{ Effort messages.Effort } `json:"output_config"`
	Thinking        struct {
		Type   string
		Budget int `json:"budget_tokens"`
	}
	Temperature *float64
}

type tool struct {
	Type              string
	Name, Description string
	Format            struct{ Type, Syntax, Definition string }
	Parameters        json.RawMessage
	InputSchema       json.RawMessage `json:"input_schema"`
	Function          *tool
	Tools             []tool
}

// item is a message, an input item or a content block.
type item struct {
	Type, Role, ID, Name      string
	Text, Thinking, Signature string
	Arguments                 string
	Input                     json.RawMessage
	Content, Output, Summary  content
	Function                  *item
	Reasoning                 json.RawMessage                  // an object in Responses, and text in Chat
	OutputConfig              struct{ Effort messages.Effort } `json:"output_config"`
	ToolCalls                 []item                           `json:"tool_calls"`
	CallID                    string                           `json:"call_id"`
	ToolCallID                string                           `json:"tool_call_id"`
	ToolUseID                 string                           `json:"tool_use_id"`
	IsError                   bool                             `json:"is_error"`
	ReasoningContent          string                           `json:"reasoning_content"`
	Encrypted                 string                           `json:"encrypted_content"`
	ImageURL                  json.RawMessage                  `json:"image_url"`
	Source                    struct {
		MediaType string `json:"media_type"`
		Data      []byte
	}
}

// content is a list of blocks, or a string that stands for one text block.
type content []item

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]item)(c))
	}
	var text string
	err := json.Unmarshal(data, &text)
	if text != "" {
		*c = content{{Type: "text", Text: text}}
	}
	return err
}

func (c content) text() string {
	var text strings.Builder
	for _, block := range c {
		text.WriteString(block.Text)
	}
	return text.String()
}

// Decode returns the request that a body holds. Its error is the reason for which a real service would refuse it.
func Decode(api string, data []byte) (providers.Request, error) {
	var b body
	if err := json.Unmarshal(data, &b); err != nil || !utf8.Valid(data) {
		return providers.Request{}, cmp.Or(err, errors.New("the body is not UTF-8"))
	}
	b.Tools = flatten(b.Tools)
	d := decoder{api: api, request: b.settings()}
	for i, entry := range append(b.Messages, b.Input...) {
		d.add(i, entry)
	}
	if api == Anthropic {
		d.fault(b.checkAnthropic(bytes.Count(data, []byte(`,"cache_control":{`))))
		d.fault(checkSchemas(d.request.Tools))
	}
	d.fault(b.checkCustomTools(api))
	if b.Model == "" {
		d.fault(errors.New("the model is missing"))
	}
	d.fault(checkHistory(api, d.request.Messages))
	return d.request, d.err
}

func (b *body) settings() providers.Request {
	request := providers.Request{
		System:          b.System.text() + b.Instructions,
		Effort:          cmp.Or(b.ReasoningEffort, b.Reasoning.Effort, b.OutputConfig.Effort),
		Sequential:      b.ToolChoice.Sequential || b.ParallelToolCalls != nil && !*b.ParallelToolCalls,
		MaxOutputTokens: cmp.Or(b.MaxTokens, b.MaxCompletionTokens, b.MaxOutputTokens),
	}
	if request.Effort == "none" || b.Thinking.Type == "disabled" {
		request.Effort = messages.EffortOff
	}
	for _, t := range b.Tools {
		t := cmp.Or(t.Function, &t)
		request.Tools = append(request.Tools, messages.ToolSpec{Name: t.Name, Description: t.Description,
			Schema: append(t.Parameters, t.InputSchema...), Grammar: t.Format.Definition})
	}
	return request
}

type decoder struct {
	api     string
	request providers.Request
	err     error
}

func (d *decoder) fault(err error) { d.err = cmp.Or(d.err, err) }

func (d *decoder) add(position int, entry item) {
	kind := cmp.Or(entry.Role, entry.Type)
	if kind == "configuration_update" && d.api == Responses || kind == "system" && entry.OutputConfig.Effort != "" && d.api == Anthropic {
		d.request.Effort = cmp.Or(messages.Effort(gjson.GetBytes(entry.Reasoning, "effort").Str), entry.OutputConfig.Effort)
		return
	}
	switch kind {
	case "system", "developer":
		d.request.System = entry.Content.text()
		if position > 0 || d.api == Anthropic {
			d.fault(errors.New("a system message is out of place"))
		}
	case "user":
		blocks := entry.Content
		for ; len(blocks) > 0 && blocks[0].Type == "tool_result"; blocks = blocks[1:] {
			d.addResult(blocks[0].ToolUseID, blocks[0].Content, blocks[0].IsError)
		}
		if len(blocks) > 0 || len(entry.Content) == 0 {
			d.request.Messages = append(d.request.Messages, messages.User(d.parts(blocks)...))
		}
	case "tool":
		d.addResult(entry.ToolCallID, entry.Content, false)
	case "function_call_output", "custom_tool_call_output":
		d.addResult(entry.CallID, entry.Output, false)
	case "assistant":
		var parts []messages.Part
		if entry.ReasoningContent != "" {
			parts = append(parts, messages.Part{Kind: messages.PartReasoning, Text: entry.ReasoningContent})
		}
		d.addToReply(append(parts, d.parts(append(entry.Content, entry.ToolCalls...))...))
	default:
		d.addToReply(d.parts(content{entry}))
	}
}

// addToReply starts a reply, or for Responses, where each part is an item, continues one.
func (d *decoder) addToReply(parts []messages.Part) {
	all := d.request.Messages
	if n := len(all); d.api == Responses && n > 0 && all[n-1].Role == messages.RoleAssistant {
		all[n-1].Parts = append(all[n-1].Parts, parts...)
		return
	}
	d.request.Messages = append(d.request.Messages, &messages.Message{Role: messages.RoleAssistant, Parts: parts})
}

func (d *decoder) addResult(id string, blocks content, isError bool) {
	d.request.Messages = append(d.request.Messages,
		&messages.Message{Role: messages.RoleTool, Parts: d.parts(blocks), Result: &messages.ToolResult{CallID: id, IsError: isError}})
}

func (d *decoder) parts(blocks content) []messages.Part {
	var parts []messages.Part
	call := func(id, name string, arguments []byte) {
		parts = append(parts, messages.Part{Kind: messages.PartCall, Call: &messages.ToolCall{ID: id, Name: name, Arguments: arguments}})
	}
	for _, block := range blocks {
		switch block.Type {
		case "text", "input_text", "output_text":
			parts = append(parts, messages.Text(block.Text))
		case "image", "image_url", "input_image":
			parts = append(parts, messages.Part{Kind: messages.PartImage, Image: block.image()})
		case "thinking", "reasoning":
			part := messages.Part{Kind: messages.PartReasoning, Text: block.Thinking + block.Summary.text() + block.Content.text()}
			if block.Signature != "" {
				part.Replay, _ = json.Marshal(block.Signature) // It is a string.
			}
			parts = append(parts, part)
			if block.Signature+block.Encrypted+block.Content.text() == "" {
				d.fault(errors.New("reasoning has no signature"))
			}
		case "redacted_thinking":
			parts = append(parts, messages.Part{Kind: messages.PartReasoning})
		case "tool_use":
			call(block.ID, block.Name, block.Input)
		case "function_call":
			call(block.CallID, block.Name, []byte(block.Arguments))
		case "custom_tool_call":
			call(block.CallID, block.Name, fmt.Appendf(nil, `{"input":%s}`, block.Input))
		case "function":
			function := cmp.Or(block.Function, &item{})
			call(block.ID, function.Name, []byte(function.Arguments))
		default:
			d.fault(fmt.Errorf("a block of type %q is out of place", block.Type))
		}
	}
	return parts
}

func (block item) image() *messages.Image {
	_, url, found := strings.Cut(string(block.ImageURL), `"data:`)
	if !found {
		return &messages.Image{MediaType: block.Source.MediaType, Data: block.Source.Data}
	}
	url, _, _ = strings.Cut(url, `"`)
	mediaType, encoded, _ := strings.Cut(url, ";base64,")
	data, _ := base64.StdEncoding.DecodeString(encoded) // The check of the content finds a failure.
	return &messages.Image{MediaType: mediaType, Data: data}
}
