package providers_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

const freeFormArguments = `{"input":"a \"line\" <of> text\n\tand é\n"}`

var freeFormTools = []messages.ToolSpec{someTools[0],
	{Name: "say", Description: "Says.", Schema: json.RawMessage(`{"type":"object"}`), Grammar: "start: /.+/"}}

func TestAFreeFormCallIsReplayedInTheFormThatTheRequestOffers(t *testing.T) {
	var received providers.Request
	server := serve(t, func(request providers.Request) scripted.Reply {
		received = request
		return scripted.Reply{Reasoning: "hm", Calls: []messages.ToolCall{
			{ID: "a", Name: "say", Arguments: json.RawMessage(freeFormArguments)}, {ID: "b", Name: "read", Arguments: json.RawMessage("{}")}}}
	})
	sent := func(path string) string {
		all := server.Requests()
		return gjson.GetBytes(all[len(all)-1].Body, path).Raw
	}
	provider := func(api string) providers.Provider { return newProvider(api, server.Model(api), newClient(t)) }
	const types = `input.#(call_id)#.type`
	for _, from := range modeltest.APIs {
		reply := mustCall(t, provider(from), providers.Request{Tools: freeFormTools}).Message
		equal(t, string(reply.Calls()[0].Arguments), freeFormArguments)
		history := resumed(t, messageList{user("hi"), reply, result("a", messages.Text("said")), result("b", messages.Text("read"))})
		for _, to := range modeltest.APIs {
			mustCall(t, provider(to), providers.Request{Tools: freeFormTools, Messages: history})
			equal(t, string(received.Messages[1].Calls()[0].Arguments), freeFormArguments)
			if to == modeltest.Responses {
				equal(t, sent("tools.1"), `{"type":"custom","name":"say","description":"Says.","format":{"type":"grammar","syntax":"lark","definition":"start: /.+/"}}`)
				equal(t, sent(types), `["custom_tool_call","function_call","custom_tool_call_output","function_call_output"]`)
				equal(t, sent(`input.#(type=="custom_tool_call").id`) != "", from == to)
			}
		}
		mustCall(t, provider(modeltest.Responses), providers.Request{Tools: someTools, Messages: history})
		equal(t, sent(types), `["function_call","function_call","function_call_output","function_call_output"]`)
	}
}

func TestAServerThatRejectsCustomToolsGetsFunctions(t *testing.T) {
	said := callPart("a", freeFormArguments)
	said.Call.Name = "say"
	request := providers.Request{Tools: freeFormTools, Messages: messageList{user("hi"), assistant(said), result("a", messages.Text("said"))}}
	for _, message := range []string{
		"Invalid value: 'custom'. Supported values are: 'function'.", "'type' of tool must be 'function'",
		"tools.1.type: Invalid literal value", "unknown input item type custom_tool_call", "Only function tools are supported", "Missing required parameter: 'tools[1].parameters'",
	} {
		server := rejecting(modeltest.Responses, `"custom`, message)
		p := server.provider(modeltest.Responses)
		contains(t, mustCall(t, p, request).notices[0], "rejected free-form tools")
		equal(t, server.sent("[tools.1.type,input.1.type,input.2.type]").Raw, `["function","function_call","function_call_output"]`)
		equal(t, server.sent("input.1.arguments").String(), freeFormArguments)
		mustCall(t, p, request)
		equal(t, len(server.bodies), 3)
	}
}

func TestOtherErrorsAboutToolsLeaveThemFreeForm(t *testing.T) {
	for _, message := range []string{"Failed to call a function. Please adjust your prompt.", "No tool output found for function call a.", "Too many tools"} {
		server := rejecting(modeltest.Responses, `"custom`, message)
		contains(t, failure(t, call(t, server.provider(modeltest.Responses), providers.Request{Tools: freeFormTools}).err).Message, message)
		equal(t, len(server.bodies), 1)
	}
}

func TestFreeFormCallsInOtherStreams(t *testing.T) {
	const (
		added     = `{"type":"response.output_item.added","item":{"type":"custom_tool_call","call_id":"a","name":"say"}}`
		delta     = `{"type":"response.custom_tool_call_input.delta","delta":"he"}`
		completed = `{"type":"response.completed","response":{"status":"completed"}}`
	)
	decode := func(body string) *messages.ToolCall {
		return mustCall(t, always(http.StatusOK, body).provider(modeltest.Responses), providers.Request{Tools: freeFormTools}).Message.Calls()[0]
	}
	for _, body := range []string{
		events(added, delta, `{"type":"response.custom_tool_call_input.delta","delta":"llo"}`, completed),
		events(added, delta, `{"type":"response.custom_tool_call_input.done","input":"hello"}`, completed),
		`{"status":"completed","output":[{"type":"custom_tool_call","call_id":"a","name":"say","input":"hello"}]}`,
	} {
		equal(t, string(decode(body).Arguments), `{"input":"hello"}`)
	}
	cut := decode(events(added, delta, `{"type":"response.incomplete","response":{"status":"incomplete"}}`))
	contains(t, cut.Invalid, "output limit")
}
