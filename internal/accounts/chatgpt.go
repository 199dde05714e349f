package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/oauth2"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/credentials"
	"github.com/zettcode/zettcode/internal/oauth"
)

// The flow is that of developers.openai.com/siwc/token-sharing-open-source.
const (
	openAIIssuer = "https://auth.openai.com"
	// registrar is the client id that asks for one of our own, which then belongs to one user and workspace.
	registrar = "dynamic_agent_client"
	planScope = "chatgpt.tokens.use.direct"
	scopes    = "openid profile email offline_access resource.invoke " + planScope
)

func signInToChatGPT(ctx context.Context, s SignIn) error {
	issuer, err := discover(ctx, origin(openAIIssuer))
	if err != nil {
		return err
	}
	entry, err := registration(ctx, s, issuer)
	if err != nil {
		return err
	}
	callback, err := oauth.Listen(0, "/auth/callback")
	if err != nil {
		return err
	}
	a := attempt{state: rand.Text(), nonce: rand.Text(), verifier: oauth2.GenerateVerifier(), redirect: callback.URL()}
	answer, err := callback.Authorize(ctx, issuer.authorizeURL+"?"+a.query(&entry).Encode(), a.state, s.User)
	if err != nil {
		return err
	}
	switch issued := answer.Get("client_id"); {
	case issued == registrar, issued == "" && entry.ClientID == "":
		return errors.New("OpenAI did not complete the registration")
	case issued != "" && entry.ClientID != "" && issued != entry.ClientID:
		return errAnotherAccount
	default:
		entry.ClientID = cmp.Or(issued, entry.ClientID)
	}
	if err := a.redeem(ctx, issuer, &entry, answer.Get("code")); err != nil {
		return errors.Join(err, keepRegistration(ctx, s.File, entry))
	}
	return store(ctx, s.File, config.LoginChatGPT, entry)
}

var errAnotherAccount = errors.New("the browser is signed in to another account than last time. To change to it, run `zettcode login chatgpt --another`")

// registration returns the entry to sign in with. It saves the host's id first, as OpenAI asks.
func registration(ctx context.Context, s SignIn, issuer issuer) (next credentials.Entry, err error) {
	err = s.File.Update(ctx, string(config.LoginChatGPT), func(entry *credentials.Entry) error {
		entry.HostID = cmp.Or(entry.HostID, uuid.New().URN())
		next = *entry
		return nil
	})
	if s.Another || next.Issuer != issuer.name {
		next = credentials.Entry{HostID: next.HostID}
	}
	next.Issuer, next.TokenURL, next.Resource = issuer.name, issuer.tokenURL, BaseURL(config.LoginChatGPT)
	return next, err
}

// keepRegistration saves the client of a failed sign-in for the next one, unless that would end a sign-in that works.
func keepRegistration(ctx context.Context, file *credentials.File, failed credentials.Entry) error {
	return file.Update(context.WithoutCancel(ctx), string(config.LoginChatGPT), func(entry *credentials.Entry) error {
		if entry.AccessToken == "" {
			*entry = failed
			entry.ClearTokens()
			entry.Scope = failed.Scope // It tells the next sign-in to ask for consent.
		}
		return nil
	})
}

// attempt has the values that tie an answer to one request.
type attempt struct{ state, nonce, verifier, redirect string }

// query has no id_token_hint, since the address is shown on the screen.
func (a attempt) query(entry *credentials.Entry) url.Values {
	query := url.Values{
		"client_id": {cmp.Or(entry.ClientID, registrar)}, "ext_agent_host_id": {entry.HostID},
		"response_type": {"code"}, "redirect_uri": {a.redirect}, "scope": {scopes}, "resource": {entry.Resource},
		"state": {a.state}, "nonce": {a.nonce}, "code_challenge": {oauth2.S256ChallengeFromVerifier(a.verifier)}, "code_challenge_method": {"S256"},
	}
	if entry.ClientID == "" {
		query.Set("agent_name_hint", "zettcode")
	}
	if entry.Email != "" {
		query.Set("login_hint", entry.Email)
	}
	if entry.Scope != "" && !grantsPlan(entry) {
		query.Set("prompt", "consent")
	}
	return query
}

// redeem puts the tokens and the user's identity in the entry.
func (a attempt) redeem(ctx context.Context, issuer issuer, entry *credentials.Entry, code string) error {
	idToken, err := oauth.Exchange(ctx, nil, entry, code, a.verifier, a.redirect)
	if refusal, ok := errors.AsType[*oauth.Error](err); ok && refusal.Code == "invalid_grant" {
		return fmt.Errorf("%w. The link may have expired, or the account may have no plan that other programs can use", err)
	}
	if err != nil {
		return err
	}
	user, err := issuer.verify(ctx, idToken, entry.ClientID, a.nonce)
	switch {
	case err != nil:
		return err
	case entry.Subject != "" && entry.Subject != user.subject:
		return errAnotherAccount
	}
	entry.Subject, entry.Email = user.subject, user.email
	if !grantsPlan(entry) {
		return errors.New("the use of your plan was not allowed. Allow it when you sign in again, or use an API key")
	}
	return nil
}

func grantsPlan(entry *credentials.Entry) bool {
	return slices.Contains(strings.Fields(entry.Scope), planScope)
}

func revokeAtChatGPT(ctx context.Context, entry *credentials.Entry) string {
	const attempts = 3
	err := revoke(ctx, entry)
	for n := 1; n < attempts && isTemporary(err); n++ {
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(n) * 300 * time.Millisecond):
			err = revoke(ctx, entry)
		}
	}
	if err != nil {
		return fmt.Sprintf("OpenAI has not confirmed it (%v). Disconnect zettcode in ChatGPT's settings.", err)
	}
	return ""
}

func revoke(ctx context.Context, entry *credentials.Entry) error {
	issuer, err := discover(ctx, entry.Issuer)
	if err == nil {
		_, err = oauth.PostForm(ctx, nil, issuer.revokeURL, entry, url.Values{"token": {entry.RefreshToken}, "token_type_hint": {"refresh_token"}})
	}
	return err
}

// isTemporary reports whether an error is the network's or the server's own.
func isTemporary(err error) bool {
	refusal, refused := errors.AsType[*oauth.Error](err)
	return err != nil && (!refused || refusal.Status >= http.StatusInternalServerError)
}
