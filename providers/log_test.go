package providers_test

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/internal/testkit/printtest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

func TestAPrintedProviderShowsNoSecret(t *testing.T) {
	model := config.Model{Model: "small", Token: "made-up-token", BaseURL: "http://me:made-up-password@model.test/v1?key=made-up-query"}
	printtest.Hides(t, *providers.NewEndpoint(model, nil), "made-up", "small", "model.test/v1")
	forEachAPI(t, func(t *testing.T, api string) {
		printtest.HidesAsIs(t, newProvider(api, model, nil), "made-up", "small", "model.test/v1")
	})
}

func TestTheLogTellsWhatWasSentAndReceived(t *testing.T) {
	forEachAPI(t, func(t *testing.T, api string) {
		synctest.Test(t, func(t *testing.T) {
			server := &canned{}
			server.answer = func(string, *http.Request) *http.Response {
				switch len(server.bodies) {
				case 1:
					return respond(http.StatusServiceUnavailable, "busy for "+modeltest.Token)
				case 2:
					return respond(http.StatusBadRequest, `{"error":{"message":"temperature is not supported"}}`)
				}
				return respond(http.StatusOK, events(`{"type":"ping","echo":"`+modeltest.Token+`"}`)+hello(api))
			}
			provider := server.provider(api, func(m *config.Model) { m.Temperature, m.BaseURL = new(1.0), m.BaseURL+"?key=short" })

			var log strings.Builder
			ctx := logging.NewContext(t.Context(), logging.Options{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
			request := providers.Request{Messages: messageList{messages.User(messages.Text("private words"))}, Tools: someTools, Effort: messages.EffortOff}
			if _, err := providers.Call(ctx, provider, request, nil); err != nil {
				t.Fatal(err)
			}
			rest := log.String()
			for _, want := range []string{
				`"model request" api=`, "model=m url=http://model.test/v1 messages=1 tools=1 bytes=", "effort=off",
				`"model response" status=503 first_byte=`, `"model error body" body="busy for [key hidden`, `"model request ended" duration=`,
				`"model retry" attempt=2 wait=`, "failed to answer", "status=400", `"model option dropped" option=temperature`,
				"status=200", `"model event"`, "ping", "hello", `"model request ended"`, "stop=done",
			} {
				var found bool
				_, rest, found = strings.Cut(rest, want)
				if !found {
					t.Fatalf("%s is missing, or out of order, in:\n%s", want, log.String())
				}
			}
			for _, secret := range []string{modeltest.Token, "short", "private words"} {
				lacks(t, log.String(), secret)
			}
		})
	})
}
