package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/zettcode/zettcode/messages"
)

const (
	acceptForm   = "Accept"
	answerForm   = "Answer"
	keepDefaults = "Accept the defaults"
	declineForm  = "Decline"
	skipField    = "Skip"
)

// form is what a server wants to know.
type form struct {
	Properties map[string]field
	Required   []string
}

type field struct {
	Type, Title, Description string
	Default                  any
	Enum                     []string
	OneOf, AnyOf             []struct{ Const string }
	Items                    *field
}

// elicit puts a server's form to the user of its latest call, as questions. With nobody to ask, it is cancelled.
func (c *calls) elicit(ctx context.Context, server string, params *sdk.ElicitParams) (*sdk.ElicitResult, error) {
	cancelled := &sdk.ElicitResult{Action: "cancel"}
	active, release := c.acquire(func(active *call) bool { return active.env.Ask != nil })
	defer release()
	var f form
	if encoded, _ := json.Marshal(params.RequestedSchema); active == nil || params.URL != "" || json.Unmarshal(encoded, &f) != nil {
		return cancelled, nil
	}
	active.timer.Stop()
	defer active.timer.Reset(active.timeout)
	asking, stop := context.WithCancel(active.ctx)
	defer stop()
	defer context.AfterFunc(ctx, stop)()
	ask := func(question messages.Question) messages.Answer {
		question.Text = fmt.Sprintf("The MCP server %s asks: %s", server, question.Text)
		answer, _ := active.env.Ask(asking, question)
		return answer
	}

	content := map[string]any{}
	switch choice := strings.Join(ask(f.opening(params.Message)), " "); choice {
	case "":
		return cancelled, nil
	case keepDefaults, acceptForm:
	case answerForm:
		for _, name := range slices.Sorted(maps.Keys(f.Properties)) {
			field, optional := f.Properties[name], !slices.Contains(f.Required, name)
			if answer := ask(field.question(name, optional)); len(answer) == 0 {
				return cancelled, nil
			} else if !optional || answer[0] != skipField {
				content[name] = field.value(answer)
			}
		}
	default:
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	for name, field := range f.Properties {
		if content[name] == nil && field.Default != nil {
			content[name] = field.Default
		}
	}
	return &sdk.ElicitResult{Action: "accept", Content: content}, nil
}

func (f form) opening(message string) messages.Question {
	var defaults []string
	for _, name := range slices.Sorted(maps.Keys(f.Properties)) {
		if field := f.Properties[name]; field.Default != nil {
			defaults = append(defaults, fmt.Sprintf("%s: %v", cmp.Or(field.Title, name), field.Default))
		}
	}
	switch {
	case len(f.Properties) == 0:
		return messages.Question{Text: message, Options: []string{acceptForm, declineForm}}
	case len(defaults) == 0 || slices.ContainsFunc(f.Required, func(name string) bool { return f.Properties[name].Default == nil }):
		return messages.Question{Text: message, Options: []string{answerForm, declineForm}}
	}
	return messages.Question{Text: message + "\nDefaults: " + strings.Join(defaults, ", "), Options: []string{keepDefaults, answerForm, declineForm}}
}

func (f field) question(name string, optional bool) messages.Question {
	question := messages.Question{Text: cmp.Or(f.Title, name), AllowMultiple: f.Items != nil}
	if f.Description != "" {
		question.Text += " (" + f.Description + ")"
	}
	choices := cmp.Or(f.Items, &f)
	question.Options = slices.Clone(choices.Enum)
	for _, choice := range slices.Concat(choices.OneOf, choices.AnyOf) {
		question.Options = append(question.Options, choice.Const)
	}
	if f.Type == "boolean" {
		question.Options = []string{"true", "false"}
	}
	if optional {
		question.Options = append(question.Options, skipField)
	}
	return question
}

// value gives an answer the field's type. One that does not fit stays text, and the server is told so.
func (f field) value(answer messages.Answer) (value any) {
	text := strings.Join(answer, " ")
	switch {
	case f.Items != nil:
		return []string(answer)
	case f.Type != "string" && json.Unmarshal([]byte(text), &value) == nil:
		return value
	}
	return text
}
