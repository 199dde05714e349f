package providers_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// instant answers without reading the body, which leaves out the socket's share.
type instant string

func (answer instant) RoundTrip(*http.Request) (*http.Response, error) {
	return respond(http.StatusOK, string(answer)), nil
}

func instantProvider(b *testing.B, api, answer string) providers.Provider {
	return newProvider(api, serve(b, nil).Model(api), &http.Client{Transport: instant(answer)})
}

func steps(n int) messageList {
	stored := messageList{user("hi")}
	for i := range n {
		id := fmt.Sprint("call_", i)
		stored = append(stored, assistant(callPart(id, `{"path":"main.go"}`)), result(id, messages.Text(strings.Repeat("\tfmt.Println(\"a line\")\n", 160))))
	}
	return stored
}

// BenchmarkStep measures the 30 steps that follow a history of a given length. 300 steps are 1.3 MB.
func BenchmarkStep(b *testing.B) {
	const window = 30
	for _, api := range modeltest.APIs {
		for _, before := range []int{0, 270, 2970} {
			b.Run(fmt.Sprintf("%s/after-%d", api, before), func(b *testing.B) {
				p, stored := instantProvider(b, api, hello(api)), steps(before+window)
				request := providers.Request{System: strings.Repeat("Be good. ", 800), Tools: someTools}
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					if i%window == 0 {
						b.StopTimer()
						request.Messages, request.Cache = stored[:1+2*before], new(providers.Cache)
						mustCall(b, p, request)
						b.StartTimer()
					}
					request.Messages = stored[:len(request.Messages)+2]
					mustCall(b, p, request)
				}
			})
		}
	}
}

// BenchmarkResume measures the first request after 300 steps, when nothing is encoded yet.
func BenchmarkResume(b *testing.B) {
	for _, api := range modeltest.APIs {
		b.Run(api, func(b *testing.B) {
			p, stored := instantProvider(b, api, hello(api)), steps(300)
			b.ReportAllocs()
			for b.Loop() {
				mustCall(b, p, providers.Request{Messages: stored})
			}
		})
	}
}

// BenchmarkAnswer measures an answer of 100 KB in 6,250 deltas.
func BenchmarkAnswer(b *testing.B) {
	for api, delta := range map[string]string{
		modeltest.Chat:      events(`{"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{"content":"sixteen letters."},"finish_reason":null}]}`),
		modeltest.Responses: "event: response.output_text.delta\n" + events(`{"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"sixteen letters."}`),
		modeltest.Anthropic: "event: content_block_delta\n" + events(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"sixteen letters."}}`),
	} {
		b.Run(api, func(b *testing.B) {
			p := instantProvider(b, api, opening[api]+strings.Repeat(delta, 6250)+closing[api])
			b.ReportAllocs()
			for b.Loop() {
				if reply, err := providers.Call(b.Context(), p, providers.Request{}, nil); err != nil || len(reply.Message.Text()) < 100_000 {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkNew(b *testing.B) {
	model := serve(b, nil).Model(modeltest.Chat)
	for b.Loop() {
		newProvider(modeltest.Chat, model, providers.NewHTTPClient())
	}
}
