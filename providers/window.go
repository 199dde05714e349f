package providers

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/messages"
)

// LoadedWindow asks Ollama how many tokens it keeps of a request for the model, which is zero unless that is loaded.
// The model's own limit says nothing: Ollama chooses by its memory, and cuts what is longer without an error.
func (e *Endpoint) LoadedWindow(ctx context.Context) (tokens int, isOllama bool) {
	root := *e
	root.base.Path, root.base.RawPath = strings.TrimSuffix(e.base.Path, "/v1"), ""
	response, err := root.send(ctx, http.MethodGet, "api/ps", "", nil)
	if err != nil {
		return 0, false
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // A cut answer has no models.
	loaded := gjson.GetBytes(body, "models")
	for _, model := range loaded.Array() {
		if name := model.Get("name").Str; strings.EqualFold(name, e.model.Model) || strings.EqualFold(name, e.model.Model+":latest") {
			return max(int(model.Get("context_length").Int()), 0), true
		}
	}
	return 0, loaded.IsArray()
}

// Tokens estimates the size of the request.
func (r Request) Tokens() int {
	tokens := messages.EstimateTokens(r.System)
	for _, tool := range r.Tools {
		tokens += tool.Tokens()
	}
	for _, message := range r.Messages {
		tokens += message.Tokens()
	}
	return tokens
}
