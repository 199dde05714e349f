package oauth

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/zettcode/zettcode/internal/credentials"
)

// fixedReply answers every request without a network.
type fixedReply struct {
	status int
	body   []byte
}

func (r fixedReply) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: r.status, Body: io.NopCloser(bytes.NewReader(r.body))}, nil
}

func FuzzTokenReply(f *testing.F) {
	const refresh = "made-up-refresh-token-0123"
	f.Add(uint16(0), []byte(`{"access_token":"new","refresh_token":"next","expires_in":9223372036854775807}`))
	f.Add(uint16(0), []byte(`{"access_token":"a\r\nX-Other: b","expires_in":"60"}`))
	f.Add(uint16(0), []byte(`{"error":{"code":"token_expired","message":"\u001b[2J"}}`))
	f.Add(uint16(200), []byte(`{"error":"invalid_grant","error_description":"`+refresh+` is spent"}`))
	f.Add(uint16(302), []byte(`<html>`))
	f.Fuzz(func(t *testing.T, above200 uint16, body []byte) {
		reply := fixedReply{http.StatusOK + int(above200%400), body}
		entry := credentials.Entry{AccessToken: "old", RefreshToken: refresh, TokenURL: "http://127.0.0.1/token"}
		_, err := Grant(t.Context(), &http.Client{Transport: reply}, &entry, url.Values{})
		switch {
		case entry.RefreshToken == "":
			t.Fatal("the refresh token is lost")
		case err == nil:
			expired := !entry.Expiry.IsZero() && time.Since(entry.Expiry) > time.Minute
			if reply.status >= http.StatusMultipleChoices || entry.AccessToken == "" || !httpguts.ValidHeaderFieldValue(entry.AccessToken) || expired {
				t.Fatalf("status %d gave %+v", reply.status, entry)
			}
		case entry.AccessToken != "old" || strings.Contains(err.Error(), refresh) || strings.ContainsFunc(err.Error(), unicode.IsControl):
			t.Fatalf("the error %q left %+v", err, entry)
		}
	})
}

func FuzzOnlyAnAddressWithTheStateSignsIn(f *testing.F) {
	const state = "MADEUPSTATE234567"
	for _, seed := range []string{"http://127.0.0.1/cb?code=c&state=" + state, "<http://localhost/cb/" + state + "?co\nde=c#x>", "?code=c&state=other", "?state=" + state, "?%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pasted string) {
		query := pastedQuery(pasted)
		if objectionTo(query, "") == "" || objectionTo(query, state) == "" && (query.Get("state") != state || query.Get("code")+query.Get("error") == "") {
			t.Fatalf("accepted %v", query)
		}
	})
}
