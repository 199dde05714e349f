package providers_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestChatCallDeltas(t *testing.T) {
	const two = `assistant f#a{"n":1} g#b{"n":2}`
	for name, c := range map[string]struct {
		deltas []string
		want   string
	}{
		"interleaved": {[]string{`"index":0,"id":"a","function":{"name":"f"}`, `"index":1,"id":"b","function":{"name":"g","arguments":"{\"n\""}`,
			`"index":0,"id":"","function":{"arguments":"{\"n\":1}"}`, `"index":1,"function":{"arguments":":2}"}`}, two},
		"no index": {[]string{`"id":"a","function":{"name":"f","arguments":"{\"n\":"}`, `"function":{"arguments":"1}"}`,
			`"id":"b","function":{"name":"g","arguments":"{\"n\":2}"}`}, two},
		"index -1": {[]string{`"index":-1,"id":"a","function":{"name":"f","arguments":"{\"n\":1}"}`, `"index":-1,"id":"b","function":{"name":"g","arguments":{"n":2}}`}, two},
		"one index for two ids": {[]string{`"index":0,"id":"a","function":{"name":"f"}`, `"index":0,"id":"b","function":{"name":"g"}`,
			`"index":0,"id":"a","function":{"arguments":"{\"n\":1}"}`, `"index":0,"id":"b","function":{"arguments":"{\"n\":2}"}`}, two},
		"late names": {[]string{`"index":0,"id":"a","function":{"arguments":"{\"n\":1}"}`, `"index":0,"function":{"name":"f"}`,
			`"index":0,"id":"b"`, `"index":0,"function":{"name":"g","arguments":"{\"n\":2}"}`}, two},
		"name on every piece": {[]string{`"index":0,"id":"a","function":{"name":"f","arguments":"{\"n\":"}`, `"index":0,"id":"a","function":{"name":"f","arguments":"{}}"}`,
			`"index":0,"id":"a","function":{"name":"f","arguments":""}`}, `assistant f#a{"n":{}}`},
		"opened with {}": {[]string{`"index":0,"id":"a","function":{"name":"f","arguments":"{}"}`, `"index":0,"function":{"arguments":"{"}`,
			`"index":0,"function":{"arguments":"\"n\":1}"}`}, `assistant f#a{"n":1}`},
		"new id on every piece": {[]string{`"index":0,"id":"a","function":{"name":"f","arguments":"{\"n\":"}`, `"index":0,"id":"b","function":{"arguments":"1}"}`}, `assistant f#a{"n":1}`},
		"one tool twice without ids": {[]string{`"function":{"name":"f","arguments":"{\"n\":1}"}`, `"function":{"name":"f","arguments":"{\"n\":2}"}`},
			`assistant f#{"n":1} f#{"n":2}`},
	} {
		t.Run(name, func(t *testing.T) {
			var stream strings.Builder
			for _, delta := range c.deltas {
				stream.WriteString(events(`{"choices":[{"delta":{"tool_calls":[{` + delta + `}]}}]}`))
			}
			reply, err := always(http.StatusOK, stream.String()+closing[modeltest.Chat]).provider(modeltest.Chat).Stream(t.Context(), providers.Request{}, func(messages.Event) {})
			equal(t, err, nil)
			equal(t, outline(reply.Message), c.want)
		})
	}
}

var oddAnswers = map[string]struct {
	api, body, want string
	input           int
	stop            messages.Stop
}{
	"comments, blanks, CRLF and usage twice": {modeltest.Chat, "\uFEFF: ping\r\n\r\ndata:\r\n\r\ndata: keep-alive\r\n\r\n" + opening[modeltest.Chat] +
		events(`{"error":null,"choices":null,"usage":{"prompt_tokens":9}}`, `{"choices":[{"delta":null,"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":9}}`),
		"assistant hello", 9, messages.StopDone},
	"last event without a blank line": {modeltest.Chat, opening[modeltest.Chat] + "data: [DONE]", "assistant hello", 0, messages.StopDone},
	"cut after the end":               {modeltest.Chat, opening[modeltest.Chat] + events(`{"choices":[{"finish_reason":"stop"}]}`) + `data: {"usa`, "assistant hello", 0, messages.StopDone},
	"calls that end with stop": {modeltest.Chat, events(`{"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"f"}}]},"finish_reason":"stop"}]}`),
		"assistant f#a{}", 0, messages.StopDone},
	"refusal": {modeltest.Chat, events(`{"choices":[{"delta":{"refusal":"No."},"finish_reason":"stop"}]}`), "assistant No.", 0, messages.StopRefused},
	"whole chat": {modeltest.Chat, ` {"choices":[{"message":{"content":"hi","tool_calls":[{"id":"a","function":{"name":"f"}},{"id":"b","function":{"name":"f"}}]}}],"usage":{"prompt_tokens":9}}`,
		"assistant hi f#a{} f#b{}", 9, messages.StopDone},
	"whole response": {modeltest.Responses, `{"status":"incomplete","output":[{"type":"message","content":[{"text":"hi"}]}],"usage":{"input_tokens":9}}`,
		"assistant hi", 9, messages.StopLength},
	"whole message": {modeltest.Anthropic, `{"content":[{"type":"text","text":"hi"},{"type":"tool_use","id":"a","name":"f","input":{"n":1}}],"usage":{"input_tokens":9}}`,
		`assistant hi f#a{"n":1}`, 9, messages.StopDone},
	"summary parts, and calls without an index": {modeltest.Responses, events(
		`{"type":"response.reasoning_summary_text.delta","delta":"a"}`, `{"type":"response.reasoning_summary_part.added"}`, `{"type":"response.reasoning_summary_text.delta","delta":"b"}`,
		`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"a","name":"f"}}`,
		`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"b","name":"g"}}`,
		`{"type":"response.function_call_arguments.delta","item_id":"b","delta":"{\"n\":2}"}`,
		`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"a","arguments":"{\"n\":1}"}}`) + closing[modeltest.Responses],
		"assistant <reasoninga\n\nb> " + `f#a{"n":1} g#b{"n":2}`, 0, messages.StopDone},
}

func TestOddAnswers(t *testing.T) {
	for name, c := range oddAnswers {
		t.Run(name, func(t *testing.T) {
			o := mustCall(t, always(http.StatusOK, c.body).provider(c.api), providers.Request{})
			equal(t, outline(o.Message), c.want)
			equal(t, o.text, o.Message.Text())
			equal(t, o.Usage.InputTokens, c.input)
			equal(t, o.Stop, c.stop)
		})
	}
}

// Whatever a server sends, the reply can be stored and sent back.
func FuzzAnswer(f *testing.F) {
	for _, c := range oddAnswers {
		f.Add(c.body)
	}
	f.Add(hello(modeltest.Anthropic))
	f.Add(events(`{"choices":[{"delta":{"reasoning_details":[{"data":"d"}],"tool_calls":[{"extra_content":{"a":"b"},"function":{"name":"f"}}]}}]}`, "[DONE]"))
	f.Fuzz(func(t *testing.T, body string) {
		synctest.Test(t, func(t *testing.T) {
			for _, api := range modeltest.APIs {
				reply := call(t, always(http.StatusOK, body).provider(api), providers.Request{}).Message
				server := always(http.StatusOK, hello(api))
				mustCall(t, server.provider(api), providers.Request{Messages: resumed(t, messageList{user("hi"), reply})})
				decoded(t, api, server)
			}
		})
	})
}

func TestBrokenStreamIsRetriedAndItsTextWithdrawn(t *testing.T) {
	forEachAPI(t, func(t *testing.T, api string) {
		for _, ending := range []string{"", `data: {"type":"respo`, events(`{"choices":[{"finish_reason":"null"}]}`),
			events(`{"type":"error","error":{"type":"overloaded_error"}}`), "event: error\ndata: oops\n\n"} {
			synctest.Test(t, func(t *testing.T) {
				server := &canned{}
				server.answer = func(string, *http.Request) *http.Response {
					if len(server.bodies) == 1 {
						return respond(http.StatusOK, opening[api]+ending)
					}
					return respond(http.StatusOK, hello(api))
				}
				o := mustCall(t, server.provider(api), providers.Request{})
				equal(t, len(o.retries), 1)
				equal(t, o.text+" "+o.Message.Text(), "hello hello")
			})
		}
	})
}

func TestCutConnectionIsTransient(t *testing.T) {
	forEachAPI(t, func(t *testing.T, api string) {
		server := serve(t, func(providers.Request) scripted.Reply { return scripted.Reply{Text: "half", Err: io.EOF} })
		reply, err := newProvider(api, server.Model(api), newClient(t)).Stream(t.Context(), providers.Request{Messages: messageList{user("hi")}}, func(messages.Event) {})
		equal(t, failure(t, err).Kind, providers.KindTransient)
		equal(t, reply.Message.Text(), "half")
	})
}

// pinging sends first, then only pings for the pause, then the rest, and never ends its response.
func pinging(first string, pause time.Duration, rest string) *canned {
	return &canned{answer: func(_ string, r *http.Request) *http.Response {
		reader, writer := io.Pipe()
		context.AfterFunc(r.Context(), func() { writer.CloseWithError(r.Context().Err()) })
		go func() {
			fmt.Fprint(writer, first)
			for range pause / time.Minute {
				select {
				case <-time.After(time.Minute):
					fmt.Fprint(writer, ": ping\n\n"+events(`{"type":"ping","choices":[{"delta":{"content":""}}]}`))
				case <-r.Context().Done():
					return
				}
			}
			fmt.Fprint(writer, rest)
		}()
		return &http.Response{StatusCode: http.StatusOK, Body: reader}
	}}
}

func TestIdleTimeouts(t *testing.T) {
	forEachAPI(t, func(t *testing.T, api string) {
		for _, c := range []struct {
			host, first, rest string
			pause, took       time.Duration
			fails             bool
		}{
			{"model.test", "", hello(api), 0, 0, false},
			{"model.test", "", hello(api), 9 * time.Minute, 9 * time.Minute, false},
			{"model.test", "", hello(api), time.Hour, 10 * time.Minute, true},
			{"model.test", opening[api], closing[api], time.Hour, 5 * time.Minute, true},
			{"model.localhost", "", hello(api), 25 * time.Minute, 25 * time.Minute, false},
		} {
			synctest.Test(t, func(t *testing.T) {
				p, start := pinging(c.first, c.pause, c.rest).provider(api, func(m *config.Model) { m.BaseURL = "http://" + c.host }), time.Now()
				_, err := p.Stream(t.Context(), providers.Request{}, func(messages.Event) {})
				equal(t, time.Since(start), c.took)
				equal(t, err != nil, c.fails)
				if err != nil {
					equal(t, failure(t, err).Retryable(), true)
					contains(t, err.Error(), "no content for")
				}
				time.Sleep(time.Second)
			})
		}
	})
}

func TestFinishedReplyDoesNotWaitLongForItsLastEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, server := time.Now(), pinging(strings.TrimSuffix(hello(modeltest.Chat), events("[DONE]")), time.Hour, "")
		equal(t, mustCall(t, server.provider(modeltest.Chat), providers.Request{}).text, "hello")
		equal(t, time.Since(start), 10*time.Second)
	})
}

func TestCancelReturnsWhatHadArrived(t *testing.T) {
	forEachAPI(t, func(t *testing.T, api string) {
		server := serve(t, func(providers.Request) scripted.Reply { return scripted.Reply{Text: "half", Hold: make(chan struct{})} })
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		reply, err := providers.Call(ctx, newProvider(api, server.Model(api), newClient(t)), providers.Request{Messages: messageList{user("hi")}}, func(messages.Event) { cancel() })
		equal(t, err, context.Canceled)
		equal(t, reply.Message.Text(), "half")
	})
}

func TestStepsShareOneConnection(t *testing.T) {
	forEachAPI(t, func(t *testing.T, api string) {
		server := serve(t, func(providers.Request) scripted.Reply { return scripted.Reply{Text: "ok", Pace: time.Microsecond} })
		p, opened := newProvider(api, server.Model(api), newClient(t)), 0
		for range 5 {
			ctx, cancel := context.WithCancel(httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
				if !info.Reused {
					opened++
				}
			}}))
			_, err := providers.Call(ctx, p, providers.Request{Messages: messageList{user("hi")}}, nil)
			cancel()
			equal(t, err, nil)
		}
		// A step may begin while the end of the last response is still on its way.
		if opened > 2 {
			t.Errorf("5 steps opened %d connections", opened)
		}
	})
}

func TestEncryptedReasoningThatComesOnlyAtTheEndIsReplayed(t *testing.T) {
	const (
		item      = `{"type":"function_call","id":"fc_1","call_id":"a","name":"read","arguments":"{}"}`
		called    = `{"type":"response.output_item.done","item":` + item + `}`
		completed = `{"type":"response.completed","response":{"output":[{"type":"reasoning","id":"rs_1","encrypted_content":"E"},` + item + `]}}`
	)
	for _, stream := range []string{
		events(`{"type":"response.output_item.done","item":{"type":"reasoning","id":"rs_1"}}`, called, completed),
		events(`{"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"another"}}`, called, completed),
		events(called, completed),
	} {
		server := always(http.StatusOK, stream)
		p := server.provider(modeltest.Responses)
		mustCall(t, p, providers.Request{Messages: resumed(t, messageList{user("hi"), mustCall(t, p, providers.Request{}).Message})})
		equal(t, server.sent("[input.1.encrypted_content,input.1.id,input.2.id]").Raw, `["E","rs_1","fc_1"]`)
	}
}
