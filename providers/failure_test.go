package providers_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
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

// failOnce makes one attempt, which must fail.
func failOnce(t *testing.T, p providers.Provider) *providers.Error {
	t.Helper()
	_, err := p.Stream(t.Context(), providers.Request{Messages: messageList{user("hi")}}, func(messages.Event) {})
	return failure(t, err)
}

func TestErrorsAreClassifiedAndExplained(t *testing.T) {
	for _, c := range []struct {
		status  int
		body    string
		kind    providers.ErrorKind
		message string
	}{
		{401, `{"error":{"message":"no"}}`, providers.KindAuth, "model.test refused the API key (HTTP 401): no. Check token or token_env for m"},
		{400, `[{"error":{"message":"API key not valid."}}]`, providers.KindAuth, "API key not valid"},
		{429, `{"error":{"code":"insufficient_quota"}}`, providers.KindQuota, "Add credit"},
		{400, `{"error":{"message":"Your credit balance is too low"}}`, providers.KindQuota, "Add credit"},
		{429, `{"error":"You exceeded your current quota. Please retry in 7s."}`, providers.KindRateLimit, "retry in 7s"},
		{429, `{"message":"Slow down, or reduce the length of the messages"}`, providers.KindRateLimit, "Slow down"},
		{529, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, providers.KindTransient, "Overloaded"},
		{502, "<html><head><title>Bad &amp; gateway</title><script>x</script></html>", providers.KindTransient, "(HTTP 502): Bad & gateway. Try"},
		{200, "<!doctype html><title>Home</title>", providers.KindBadRequest, "answered with a web page: Home. Check that base_url"},
		{200, `{"error":{"code":429,"message":"busy"}}`, providers.KindRateLimit, "busy"},
		{200, `{"detail":"try later"}`, providers.KindTransient, "try later"},
		{200, events(`{"error":{"code":"context_length_exceeded"}}`), providers.KindOverflow, "does not fit"},
		{429, `{"error":{"code":"rate_limit_exceeded","message":"Request too large for m on tokens per min: Limit 30000"}}`, providers.KindOverflow, "Compact"},
		{400, `{"error":{"message":"You have reached your specified API usage limits."}}`, providers.KindQuota, "Add credit"},
		{200, events(`{"type":"error","error":{"type":"billing_error"}}`), providers.KindQuota, "Add credit"},
		{200, events(`{"error":{"code":"bio_policy"}}`), providers.KindBadRequest, "refused the request"},
		{200, events(`{"error":{"code":"image_too_large"}}`), providers.KindBadRequest, "refused the request"},
		{403, `{"error":{"message":"Your input was flagged"}}`, providers.KindBadRequest, "refused the request"},
		{404, "", providers.KindBadRequest, "base_url"},
		{408, "", providers.KindTransient, "HTTP 408"},
		{413, "", providers.KindOverflow, "Compact"},
		{500, `{"error":{"message":"Context size has been exceeded."}}`, providers.KindOverflow, "context_window"},
		{400, `{"error":{"message":"The input token count (9) exceeds the maximum"}}`, providers.KindOverflow, "context_window"},
		{422, `{"detail":"odd\u001b[2J\nfield"}`, providers.KindBadRequest, "odd␛[2J field"},
	} {
		for _, api := range modeltest.APIs {
			got := failOnce(t, always(c.status, c.body).provider(api))
			equal(t, fmt.Sprint(api, c.body, got.Kind), fmt.Sprint(api, c.body, c.kind))
			contains(t, got.Message, c.message)
		}
	}
}

func TestScriptedErrorsKeepTheirKind(t *testing.T) {
	for _, kind := range []providers.ErrorKind{providers.KindTransient, providers.KindRateLimit, providers.KindQuota, providers.KindAuth, providers.KindOverflow, providers.KindBadRequest} {
		server := serve(t, func(providers.Request) scripted.Reply {
			return scripted.Reply{Err: &providers.Error{Kind: kind, RetryAfter: 1500 * time.Millisecond}}
		})
		got := failOnce(t, newProvider(modeltest.Chat, server.Model(modeltest.Chat), newClient(t)))
		equal(t, got.Kind, kind)
		equal(t, got.RetryAfter, 1500*time.Millisecond)
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	const header, query = "secret-in-a-header", "secret-in-the-query"
	for padding := 350; padding < 410; padding += 5 {
		said := strings.Repeat("x", padding) + modeltest.Token + " " + header + " " + query
		got := failOnce(t, always(http.StatusUnauthorized, said).provider(modeltest.Chat, func(m *config.Model) {
			m.Headers, m.BaseURL = map[string]string{"X-Auth": "Bearer " + header}, m.BaseURL+"?key="+query
		}))
		lacks(t, got.Message+got.Detail, "sk-")
		lacks(t, got.Message+got.Detail, "secret")
	}
}

func TestRetryHeaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct {
			header    http.Header
			wait      time.Duration
			retryable bool
		}{
			{http.Header{"Retry-After-Ms": {"1500"}, "Retry-After": {"9"}}, 1500 * time.Millisecond, true},
			{http.Header{"Retry-After-Ms": {"0"}, "Retry-After": {"1"}}, time.Second, true},
			{http.Header{"Retry-After": {time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)}}, time.Minute, true},
			{http.Header{"Retry-After": {"NaN"}}, 0, true},
			{http.Header{"X-Should-Retry": {"false"}}, 0, false},
		} {
			server := &canned{answer: func(string, *http.Request) *http.Response {
				return &http.Response{StatusCode: http.StatusTooManyRequests, Header: c.header, Body: http.NoBody}
			}}
			got := failOnce(t, server.provider(modeltest.Chat))
			equal(t, got.RetryAfter, c.wait)
			equal(t, got.Retryable(), c.retryable)
		}
	})
}

func TestConnectionProblemsNameTheirFix(t *testing.T) {
	stopped := httptest.NewServer(http.NotFoundHandler())
	stopped.Close()
	running := httptest.NewServer(http.NotFoundHandler())
	defer running.Close()
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	for _, c := range []struct {
		url, token, fix string
		retryable       bool
	}{
		{stopped.URL + "?key=hidden", "", "server is running", true},
		{untrusted.URL, "", "certificate authority", false},
		{strings.Replace(running.URL, "http:", "https:", 1), "", "http://", false},
		{running.URL, "hidden\n", "line breaks", false},
		{"nowhere", "", "not an address", false},
	} {
		got := failOnce(t, newProvider(modeltest.Chat, config.Model{BaseURL: c.url, Token: c.token}, newClient(t)))
		contains(t, got.Message, c.fix)
		lacks(t, got.Message, "hidden")
		equal(t, got.Retryable(), c.retryable)
	}
}

func TestRedirectsStayOnTheOrigin(t *testing.T) {
	elsewhere := serve(t, scripted.New().Next)
	routes := http.NewServeMux()
	routes.Handle("/away/", http.RedirectHandler(elsewhere.URL+"/v1/messages", http.StatusTemporaryRedirect))
	routes.Handle("/moved/", http.RedirectHandler("/here", http.StatusPermanentRedirect))
	routes.HandleFunc("/here", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		contains(t, string(body), `"hi"`)
		fmt.Fprint(w, hello(modeltest.Anthropic))
	})
	origin := httptest.NewServer(routes)
	defer origin.Close()
	at := func(path string) providers.Provider {
		return newProvider(modeltest.Anthropic, config.Model{BaseURL: origin.URL + path, Token: modeltest.Token}, newClient(t))
	}
	equal(t, mustCall(t, at("/moved"), providers.Request{}).text, "hello")
	contains(t, failOnce(t, at("/away")).Message, "redirects to "+elsewhere.URL)
	equal(t, len(elsewhere.Requests()), 0)
}
