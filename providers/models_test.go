package providers_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestListModels(t *testing.T) {
	forEachAPI(t, func(t *testing.T, api string) {
		models, err := providers.ListModels(t.Context(), serve(t, scripted.New().Next).Model(api), newClient(t))
		equal(t, err, nil)
		equal(t, fmt.Sprint(models), "[{scripted-chat 200000 true} {scripted-responses 200000 true} {scripted-anthropic 200000 true}]")
	})
}

func TestListModelsFollowsPagesUntilOneBringsNothingNew(t *testing.T) {
	server := &canned{answer: func(_ string, r *http.Request) *http.Response {
		if r.URL.Query().Get("after_id") >= "ab" {
			return respond(http.StatusOK, `{"data":[{"id":"b","context_length":null,"architecture":{"input_modalities":["text","image"]}}],"has_more":true}`)
		}
		return respond(http.StatusOK, `{"data":[{"id":"a","max_input_tokens":9},{"id":"ab","lifecycle":"retired"}],"has_more":true}`)
	}}
	models, err := providers.ListModels(t.Context(), config.Model{BaseURL: "http://model.test?v=1", Anthropic: true}, server.client())
	equal(t, err, nil)
	equal(t, fmt.Sprint(models), "[{a 9 false} {b 0 true}]")
	equal(t, server.last.URL.String(), "http://model.test/v1/models?v=1&after_id=b")
}

func TestListModelsExplainsFailures(t *testing.T) {
	for want, server := range map[string]*canned{"wants an API key": always(http.StatusUnauthorized, ""), "web page": always(http.StatusOK, "<html>")} {
		_, err := providers.ListModels(t.Context(), config.Model{BaseURL: "http://model.test"}, server.client())
		contains(t, failure(t, err).Message, want)
	}
}
