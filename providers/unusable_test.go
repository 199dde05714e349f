package providers_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// served returns a provider whose server gives the replies in order.
func served(t *testing.T, api string, replies ...scripted.Reply) (providers.Provider, *scripted.Model) {
	model := scripted.New(replies...)
	return newProvider(api, serve(t, model.Next).Model(api), newClient(t)), model
}

func endingWith(stop messages.Stop, reply scripted.Reply) scripted.Reply {
	reply.Stop = stop
	return reply
}

func TestRefusedReplyHasItsReasonAndNoCalls(t *testing.T) {
	forEachAPI(t, func(t *testing.T, api string) {
		usual := map[bool]string{true: "cyber: The script declines.", false: "content_filter"}[api == modeltest.Anthropic]
		for stop, want := range map[messages.Stop]string{messages.StopRefused: usual, "content_filter: SPII " + modeltest.Token + "\x1b": "content_filter: SPII", "SAFETY": "SAFETY"} {
			p, _ := served(t, api, endingWith(stop, scripted.Call("read", "{}")))
			o := mustCall(t, p, providers.Request{Tools: someTools})
			equal(t, o.Stop, messages.StopRefused)
			equal(t, len(o.Message.Calls()), 0)
			contains(t, o.Refusal, want)
			lacks(t, o.Refusal, modeltest.Token)
			lacks(t, o.Refusal, "\x1b")
		}
	})
}

const textCall = `<tool_call>{"name":"read","arguments":{}}</tool_call>`

func TestUnusableReplyIsAskedForAgainWithANote(t *testing.T) {
	for name, c := range map[string]struct {
		reply scripted.Reply
		note  string
	}{
		"unknown end":         {endingWith("function_call_filter: MALFORMED_FUNCTION_CALL", scripted.Say("I will").And("read", "{}")), "MALFORMED_FUNCTION_CALL"},
		"call as text":        {scripted.Say("<tool_call>\n{\"name\":\"other\"}\n</tool_call>\n"), "as text"},
		"call after words":    {scripted.Say("Let me look at `a`." + textCall), "as text"},
		"call without an end": {scripted.Say(`Next: <tool_call>{"name":"read"}`), "as text"},
		"function markup":     {scripted.Say("<function=read>\n<parameter=path>a</parameter>\n</function>"), "as text"},
		"one sentence":        {scripted.Say(strings.Repeat("Now, I will check the file.\n", 4000) + "Done."), "repeated"},
		"Chinese":             {scripted.Say(strings.Repeat("我来检查一下。", 4000)), "repeated"},
		"endless reasoning":   {scripted.Reply{Reasoning: strings.Repeat("Wait. ", 40_000), Hold: make(chan struct{})}, "repeated"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			forEachAPI(t, func(t *testing.T, api string) {
				p, model := served(t, api, c.reply, scripted.Say("ok"))
				o := mustCall(t, p, providers.Request{Tools: someTools})
				equal(t, outline(o.Message)+" "+o.text, "assistant ok ok")
				equal(t, len(o.retries), 1)
				contains(t, outline(model.Requests()[1].Messages...), "user hi | user [Note")
				contains(t, outline(model.Requests()[1].Messages...), c.note)
			})
		})
	}
}

func TestUnusableRepliesEndInAFailure(t *testing.T) {
	bad := scripted.Say(textCall)
	p, model := served(t, modeltest.Chat, bad, bad, bad)
	contains(t, failure(t, call(t, p, providers.Request{Tools: someTools}).err).Message, "tool call parser")
	equal(t, len(model.Requests()[2].Messages), 2)

	native := events(`{"choices":[{"delta":{"content":"a"},"finish_reason":"stop","native_finish_reason":"MALFORMED_FUNCTION_CALL"}]}`)
	contains(t, failOnce(t, always(http.StatusOK, native).provider(modeltest.Chat)).Message, "MALFORMED_FUNCTION_CALL")
}

func TestOrdinaryEndsAreKnownInEverySpelling(t *testing.T) {
	for reason, want := range map[string]messages.Stop{
		"tool-calls": messages.StopDone, "endTurn": messages.StopDone, "eosFound": messages.StopDone, "end_of_turn": messages.StopDone,
		"None": messages.StopDone, "MAX_TOKENS": messages.StopLength, "token_limit": messages.StopLength, "content-filter": messages.StopRefused,
	} {
		stream := events(`{"choices":[{"delta":{"content":"a"},"finish_reason":"`+reason+`"}]}`) + closing[modeltest.Chat]
		equal(t, mustCall(t, always(http.StatusOK, stream).provider(modeltest.Chat), providers.Request{}).Stop, want)
	}
}

func TestQuotesTablesAndDataPassUntouched(t *testing.T) {
	const copied = `<tool_call>{"name":"read","arguments":{"from":"the log"}}</tool_call>`
	var numbered strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&numbered, "Test %d has passed.\n", i)
	}
	answers := []string{
		"Qwen writes `" + textCall + "`", "```xml\n" + textCall + "\n```", "Like this:\n\n    " + textCall, "It said:\n> " + textCall,
		textCall + " is how it calls a tool.", `For example: <tool_call>{"name":"weather"}</tool_call>`, copied,
		"`<think>` and `</think>` enclose it.", "<think> and </think> enclose it.", "<think>...</think> encloses it.", "Use <think>a</think> b",
		"<think>", "<thi", "\n <thinker>", "a \uFFFD", "\uFFFD",
		strings.Repeat("| none | Not run. |\n", 2000), strings.Repeat("alice,bob smith jr.,42\n", 2000), strings.Repeat("GET /health 200 ok\n", 2000),
		strings.Repeat("0, ", 9000), "```\n" + strings.Repeat("This is a test.\n", 2000) + "```", strings.Repeat("This is a test.\n", 900), numbered.String(),
	}
	forEachAPI(t, func(t *testing.T, api string) {
		for _, answer := range answers {
			p, _ := served(t, api, scripted.Say(answer))
			reply, err := providers.Call(t.Context(), p, providers.Request{Tools: someTools, Messages: messageList{user("Print " + copied)}}, func(event messages.Event) {
				if _, ok := event.(messages.TextDelta); !ok {
					t.Fatalf("%.60q brought %+v", answer, event)
				}
			})
			if err != nil || reply.Message.Text() != answer {
				t.Errorf("%.60q gave %.60q, %v", answer, reply.Message.Text(), err)
			}
		}
		for _, reply := range []scripted.Reply{endingWith("eos", scripted.Say("a")), endingWith("STOP", scripted.Say("a")),
			scripted.Call("read", `{"a":"`+strings.Repeat("This is a test. ", 4000)+`"}`), {Reasoning: "hm", Text: "<think>a</think>b"}} {
			p, _ := served(t, api, reply)
			equal(t, mustCall(t, p, providers.Request{Tools: someTools}).text, reply.Text)
		}
	})
}

// inDeltas returns a stream of text, or of a call's arguments. The pieces are the insides of JSON strings.
func inDeltas(api string, kind messages.PartKind, pieces ...string) string {
	shape := map[string][2]string{
		"chat text":      {"{}", `{"choices":[{"delta":{"content":"%s"}}]}`},
		"chat call":      {"{}", `{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"%s"}}]}}]}`},
		"responses text": {"{}", `{"type":"response.output_text.delta","delta":"%s"}`},
		"responses call": {`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"a","name":"f"}}`, `{"type":"response.function_call_arguments.delta","delta":"%s"}`},
		"anthropic text": {`{"type":"content_block_start","content_block":{"type":"text"}}`, `{"type":"content_block_delta","delta":{"text":"%s"}}`},
		"anthropic call": {`{"type":"content_block_start","content_block":{"type":"tool_use","id":"a","name":"f"}}`, `{"type":"content_block_delta","delta":{"partial_json":"%s"}}`},
	}[api+" "+string(kind)]
	all := []string{shape[0]}
	for _, piece := range pieces {
		all = append(all, fmt.Sprintf(shape[1], piece))
	}
	return events(all...) + closing[api]
}

func TestThinkTagsAtTheStartAreReasoning(t *testing.T) {
	const written = " <think>a < b, `</think>` </th</think>  The <think> tag"
	forEachAPI(t, func(t *testing.T, api string) {
		splits := [][]string{strings.Split(written, "")}
		for at := range written {
			splits = append(splits, []string{written[:at], written[at:]})
		}
		for _, pieces := range splits {
			o := mustCall(t, always(http.StatusOK, inDeltas(api, messages.PartText, pieces...)).provider(api), providers.Request{})
			equal(t, outline(o.Message), "assistant <reasoninga < b, `</think>` </th> The <think> tag")
			equal(t, o.reasoning+"|"+o.text, o.Message.Reasoning()+"|"+o.Message.Text())
		}

		spaced := mustCall(t, always(http.StatusOK, inDeltas(api, messages.PartText, "<think>", " ", "The plan. </think> ok")).provider(api), providers.Request{})
		equal(t, spaced.reasoning+"|"+spaced.text, " The plan. |ok")

		p, model := served(t, api, scripted.Say("<think>\nplan\n</think>\n\n").And("read", "{}"), endingWith(messages.StopLength, scripted.Say("<think>cut </")))
		first := mustCall(t, p, providers.Request{Tools: someTools})
		equal(t, first.reasoning+"|"+first.text+first.Message.Text(), "\nplan\n|")
		cut := mustCall(t, p, providers.Request{Tools: someTools, Messages: resumed(t, messageList{user("hi"), first.Message})})
		equal(t, outline(cut.Message)+cut.reasoning, "assistant <reasoningcut </>cut </")
		equal(t, strings.Contains(model.Requests()[1].Messages[1].Text(), "<think>\nplan\n</think>"), api == modeltest.Chat)
	})
}

func TestSurrogatePairInTwoDeltasIsOneCharacter(t *testing.T) {
	forEachAPI(t, func(t *testing.T, api string) {
		for want, pieces := range map[string][]string{
			"a😀b":            {`a\ud83d`, `\ude00b`},
			"é🎉😀𝄞":           {`\u00e9\ud83c\udf89\uD83D`, "", `\uDE00\ud834`, `\udd1e`},
			"a\uFFFDb\uFFFD": {`a\ud83d`, `b\ud83d`},
			"\uFFFD\uFFFDc":  {`\ufffd`, `\ude00c`},
		} {
			o := mustCall(t, always(http.StatusOK, inDeltas(api, messages.PartText, pieces...)).provider(api), providers.Request{})
			equal(t, o.text+"|"+o.Message.Text(), want+"|"+want)

			arguments := append(append([]string{`{\"a\":\"`}, pieces...), `\"}`)
			o = mustCall(t, always(http.StatusOK, inDeltas(api, messages.PartCall, arguments...)).provider(api), providers.Request{})
			if got := o.Message.Calls()[0].Arguments; !bytes.Equal(got, []byte(`{"a":"`+want+`"}`)) {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})
}
