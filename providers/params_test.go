package providers_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestEfforts(t *testing.T) {
	for _, c := range []struct {
		api, model string
		effort     messages.Effort
		want       string
	}{
		{modeltest.Chat, "m", "", `[0.5]`},
		{modeltest.Chat, "m", messages.EffortOff, `["none",0.5]`},
		{modeltest.Chat, "m", messages.EffortXHigh, `["xhigh",0.5]`},
		{modeltest.Responses, "m", messages.EffortOff, `[{"effort":"none"},0.5]`},
		{modeltest.Responses, "m", messages.EffortLow, `[{"effort":"low","summary":"auto"},0.5]`},
		{modeltest.Anthropic, "claude-opus-4-6", messages.EffortOff, `[{"type":"disabled"},0.5]`},
		{modeltest.Anthropic, "claude-opus-4-6", messages.EffortMinimal, `[{"type":"adaptive","display":"summarized"},{"effort":"low"}]`},
		{modeltest.Anthropic, "claude-haiku-4-5-20251001", messages.EffortMedium, `[{"type":"enabled","budget_tokens":4096}]`},
		{modeltest.Anthropic, "claude-sonnet-4-20250514", messages.EffortMax, `[{"type":"enabled","budget_tokens":24000}]`},
	} {
		server := always(http.StatusOK, hello(c.api))
		mustCall(t, server.provider(c.api, func(m *config.Model) { m.Model, m.Temperature = c.model, new(0.5) }), providers.Request{Effort: c.effort})
		equal(t, server.sent("[reasoning_effort,reasoning,thinking,output_config,temperature]").Raw, c.want)
	}
}

func TestOutputLimits(t *testing.T) {
	for _, c := range []struct {
		api                    string
		window, model, request int
		want                   string
	}{
		{modeltest.Chat, 200_000, 0, 0, "[]"},
		{modeltest.Chat, 200_000, 100, 500, "[100]"},
		{modeltest.Responses, 200_000, 100, 5, "[16]"},
		{modeltest.Anthropic, 200_000, 0, 0, `[32000,"enabled"]`},
		{modeltest.Anthropic, 200_000, 64_000, 0, `[64000,"enabled"]`},
		{modeltest.Anthropic, 20_000, 0, 0, `[4000,"enabled"]`},
		{modeltest.Anthropic, 200_000, 0, 50, "[50]"},
	} {
		server := always(http.StatusOK, hello(c.api))
		p := server.provider(c.api, func(m *config.Model) { m.Model, m.ContextWindow, m.MaxOutputTokens = "claude-3-7", c.window, c.model })
		mustCall(t, p, providers.Request{MaxOutputTokens: c.request, Effort: messages.EffortHigh})
		equal(t, server.sent("[max_tokens,max_output_tokens,thinking.type]").Raw, c.want)
	}
}

func TestOnlyTheEntrysKeyHeadersAndFieldsAreSent(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_ORG_ID"} {
		t.Setenv(name, "from-the-environment")
	}
	forEachAPI(t, func(t *testing.T, api string) {
		server := always(http.StatusOK, hello(api))
		mustCall(t, server.provider(api, func(m *config.Model) { m.Token = "" }), providers.Request{SessionID: "session"})
		equal(t, server.last.Header.Get("Authorization")+server.last.Header.Get("X-Api-Key")+server.last.Header.Get("Openai-Organization"), "")
		lacks(t, server.bodies[0], "session")

		mustCall(t, server.provider(api, func(m *config.Model) {
			m.BaseURL, m.Temperature = "http://model.test/a/b?api-version=2026-01-01", new(0.5)
			m.Headers, m.ExtraBody = map[string]string{"x-team": "blue"}, map[string]any{"temperature": 1, "top": map[string]any{"k": 3}}
		}), providers.Request{})
		path := map[string]string{modeltest.Chat: "chat/completions", modeltest.Responses: "responses", modeltest.Anthropic: "v1/messages"}[api]
		equal(t, server.last.URL.String(), "http://model.test/a/b/"+path+"?api-version=2026-01-01")
		equal(t, server.last.ContentLength, int64(len(server.bodies[1])))
		equal(t, server.last.Header.Get("X-Team"), "blue")
		equal(t, server.sent("[temperature,top.k]").Raw, "[1,3]")
		if api == modeltest.Anthropic {
			equal(t, server.last.Header.Get("X-Api-Key"), modeltest.Token)
		} else {
			equal(t, server.last.Header.Get("Authorization"), "Bearer "+modeltest.Token)
		}
	})
}

func TestRejectedOptionIsDroppedAnnouncedAndRemembered(t *testing.T) {
	for _, c := range []struct{ api, rejected, message, kept string }{
		{modeltest.Chat, "reasoning_effort", "Unrecognized request argument supplied: reasoning_effort", "temperature"},
		{modeltest.Chat, "reasoning_effort", `"llama3" does not support thinking`, "stream_options"},
		{modeltest.Chat, "temperature", "Unsupported value: 'temperature' does not support 0.5", "reasoning_effort"},
		{modeltest.Chat, `"max_tokens"`, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.", `"max_completion_tokens":20000`},
		{modeltest.Chat, "stream_options", `[{"type":"extra_forbidden","loc":["body","stream_options"]}]`, "parallel_tool_calls"},
		{modeltest.Chat, `"hi"},{"role":"user"`, "Conversation roles must alternate user/assistant", "Noted."},
		{modeltest.Chat, `"assistant","tool_calls"`, "The `reasoning_content` in the thinking mode must be passed back", `"reasoning_content":""`},
		{modeltest.Chat, `"id":"first"`, "Tool call id was first but must be a-z, A-Z, 0-9, with a length of 9.", "tool_call_id"},
		{modeltest.Chat, `"{}"}}`, "Function call is missing a thought_signature", "skip_thought_signature_validator"},
		{modeltest.Responses, `"effort"`, "Unsupported parameter: 'reasoning.effort' is not supported with this model.", `"store":false`},
		{modeltest.Responses, `"summary"`, "Your organization must be verified to generate reasoning summaries.", `"effort":"medium"`},
		{modeltest.Responses, `"include"`, "Encrypted content is not supported with this model.", `"effort":"medium"`},
		{modeltest.Anthropic, "adaptive", "adaptive thinking is not supported on this model", `"budget_tokens":4096`},
		{modeltest.Anthropic, "output_config", "This model does not support the effort parameter.", "adaptive"},
		{modeltest.Anthropic, "20000", "max_tokens: 20000 > 8192, which is the maximum allowed", `"max_tokens":8192`},
		{modeltest.Anthropic, "cache_control", "cache_control: Extra inputs are not permitted", "adaptive"},
	} {
		t.Run(c.message, func(t *testing.T) {
			server := rejecting(c.api, c.rejected, c.message)
			p := server.provider(c.api, func(m *config.Model) { m.Temperature = new(0.5) })
			request := providers.Request{Tools: someTools, Effort: messages.EffortMedium, Sequential: true, MaxOutputTokens: 20_000,
				Messages: messageList{user("hi"), user("again"), assistant(callPart("first", "{}"))}}
			first := mustCall(t, p, request)
			equal(t, len(first.notices), 1)
			equal(t, len(first.retries), 0)
			equal(t, len(mustCall(t, p, request).notices), 0)
			equal(t, len(server.bodies), 3)
			contains(t, server.bodies[2], c.kept)
			decoded(t, c.api, server)
		})
	}
}

func TestModelWithoutThinkingWorksOnTheDefaults(t *testing.T) {
	server := rejecting(modeltest.Anthropic, `"thinking"`, "This model does not support thinking")
	equal(t, mustCall(t, server.provider(modeltest.Anthropic), providers.Request{Effort: messages.EffortMedium}).text, "hello")
}

func TestOneRejectedEffortLeavesTheOthers(t *testing.T) {
	server := rejecting(modeltest.Chat, "none", "'reasoning_effort' does not support 'none' with this model")
	p := server.provider(modeltest.Chat)
	mustCall(t, p, providers.Request{Effort: messages.EffortOff})
	mustCall(t, p, providers.Request{Effort: messages.EffortHigh})
	equal(t, server.sent("reasoning_effort").Str, "high")
}

func TestThinkingPausesOnlyForATurnThatBeganWithout(t *testing.T) {
	server := &canned{answer: func(body string, _ *http.Request) *http.Response {
		if strings.Contains(body, "tool_use") && strings.Contains(body, "budget_tokens") {
			return respond(http.StatusBadRequest, "Expected `thinking` or `redacted_thinking`, but found `tool_use`.")
		}
		return respond(http.StatusOK, hello(modeltest.Anthropic))
	}}
	p := server.provider(modeltest.Anthropic, func(m *config.Model) { m.Model = "claude-sonnet-4-5" })
	mustCall(t, p, providers.Request{Effort: messages.EffortLow, Messages: messageList{user("hi"), assistant(callPart("a", "{}"))}})
	mustCall(t, p, providers.Request{Effort: messages.EffortLow})
	equal(t, server.sent("thinking.type").Str, "enabled")
}

func TestOptionIsKeptWhenDroppingItDidNotHelp(t *testing.T) {
	server := rejecting(modeltest.Chat, "poison", "Bad body: {reasoning_effort: high, stream_options: {}}")
	p := server.provider(modeltest.Chat)
	o := call(t, p, providers.Request{Effort: messages.EffortHigh, Messages: messageList{user("poison")}})
	equal(t, failure(t, o.err).Kind, providers.KindBadRequest)
	equal(t, len(o.notices), 0)
	mustCall(t, p, providers.Request{Effort: messages.EffortHigh})
	equal(t, server.sent("[reasoning_effort,stream_options.include_usage]").Raw, `["high",true]`)
}

func TestChatKeepsItsToolsFieldWhileTheHistoryHoldsCalls(t *testing.T) {
	server := always(http.StatusOK, hello(modeltest.Chat))
	mustCall(t, server.provider(modeltest.Chat), providers.Request{})
	equal(t, server.sent("tools").Exists(), false)
	mustCall(t, server.provider(modeltest.Chat), providers.Request{Messages: messageList{assistant(callPart("a", "{}"))}})
	equal(t, server.sent("tools").Raw, "[]")
}

func TestBrokenToolSchemaIsNamed(t *testing.T) {
	p := always(http.StatusOK, "").provider(modeltest.Chat)
	contains(t, failure(t, call(t, p, providers.Request{Tools: []messages.ToolSpec{{Name: "a", Schema: []byte("{")}}}).err).Message, "schemas of the tools")
}

func TestRejectedEffortLevelGivesWayToTheNextLower(t *testing.T) {
	forEachAPI(t, func(t *testing.T, api string) {
		for _, c := range []struct {
			message string
			listed  []messages.Effort
			want    string
		}{
			{"This model does not support effort level '%s'.", nil, "[max xhigh high high]"},
			{"effort: Input should be 'low', 'medium' or 'high'", nil, "[max xhigh high high]"},
			{"Unsupported value: effort cannot be '%s'", []messages.Effort{messages.EffortLow, messages.EffortMax}, "[max low low]"},
			{"Unsupported parameter: effort", nil, "[max  ]"},
		} {
			var sent []messages.Effort
			server := serve(t, func(request providers.Request) scripted.Reply {
				sent = append(sent, request.Effort)
				if request.Effort == messages.EffortMax || request.Effort == messages.EffortXHigh {
					return badRequest(strings.ReplaceAll(c.message, "%s", string(request.Effort)))
				}
				return scripted.Say("ok")
			})
			model := server.Model(api)
			model.ReasoningEfforts = c.listed
			p, request := newProvider(api, model, newClient(t)), providers.Request{Effort: messages.EffortMax}
			notices := mustCall(t, p, request).notices
			equal(t, len(mustCall(t, p, request).notices), 0)
			equal(t, fmt.Sprint(sent), c.want)
			contains(t, notices[len(notices)-1], cmp.Or(string(sent[len(sent)-1]), "without"))
		}
	})
}
