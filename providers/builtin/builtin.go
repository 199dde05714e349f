// Package builtin has the providers for Chat Completions, Responses and Anthropic Messages.
// A client makes them itself. Use this package to wrap one, for example to record its requests.
package builtin

import (
	"net/http"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/internal/anthropic"
	"github.com/zettcode/zettcode/providers/internal/chat"
	"github.com/zettcode/zettcode/providers/internal/responses"
)

// New returns the provider for the API of a model from [config.Model.Resolve]. A nil client means a new one.
func New(model config.Model, client *http.Client) providers.Provider {
	switch {
	case model.Anthropic:
		return anthropic.New(model, client)
	case model.ResponsesAPI:
		return responses.New(model, client)
	default:
		return chat.New(model, client)
	}
}
