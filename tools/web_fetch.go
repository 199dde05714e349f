package tools

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/zettcode/zettcode/internal/egress"
	"github.com/zettcode/zettcode/internal/fetch"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

type webFetchArgs struct {
	URL  string `json:"url"`
	Page int    `json:"page,omitempty"`
}

// WebFetch returns the tool that reads a web page. It keeps the latest long documents, for their later pages.
func WebFetch() Tool {
	const description = "GET a URL as Markdown or text, in pages. A #fragment starts there. Runs no scripts."
	kept := new(documentCache)
	return Define("web_fetch", description, Reads, func(_ string, args webFetchArgs) (Call, error) {
		address, err := fetch.ParseURL(args.URL)
		if err != nil {
			return Call{}, err
		}
		w := webFetch{address: address, page: max(args.Page, 0), kept: kept}
		call := Call{Action: messages.Action{Doing: "Fetching", Done: "Fetched", Subject: address.String()}, URL: address.String(), Run: w.run}
		call.Check = func(env *Env) error { return fetch.RefuseSecrets(args.URL, env.Secrets) }
		if w.page > 1 {
			call.Action.Detail = fmt.Sprintf("(page %d)", w.page)
		}
		// Whether a loopback address needs a yes depends on who listens there, which shows only when the call runs.
		if !egress.IsLoopback(address.Hostname()) {
			call.Hosts = []string{address.Hostname()}
		}
		return call, nil
	}).With(Traits{Kind: messages.ToolFetch, Replaceable: true})
}

// webFetch is one call.
type webFetch struct {
	address *url.URL
	// page is 0 for the one that the address's fragment names, or else the first.
	page int
	kept *documentCache
}

func (w webFetch) run(ctx context.Context, env *Env) (Result, error) {
	key := documentKey{env.Session, w.address.String()}
	if document := w.kept.get(key); document != nil && w.page > 1 {
		return document.show(w.page)
	}
	fetched, err := newFetchClient(ctx, env).Get(ctx, w.address)
	if err != nil {
		return Result{}, fmt.Errorf("it was not fetched: %w", err)
	}
	if fetched.Status/100 != 2 {
		return httpFailure(fetched), nil
	}
	document := paginate(fetched, key.url)
	if len(document.pages) > 1 {
		document.saved = env.spill(fetched.Text)
	}
	w.kept.put(key, document)
	result, err := document.show(w.page)
	if w.page > 1 && err == nil {
		result.Text += "\n[Fetched anew, so it may not follow on from a page that you read earlier.]"
	}
	return result, err
}

func httpFailure(document fetch.Document) Result {
	const errorBytes = 2000
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", document.Status, http.StatusText(document.Status)))
	text := status + " from " + document.URL
	if body := strings.TrimSpace(plain.Head(document.Text, errorBytes)); body != "" {
		text += "\n[" + untrusted + "]\n" + body
	}
	return Result{Text: text, IsError: true, Display: messages.Display{Summary: status}}
}

func newFetchClient(ctx context.Context, env *Env) fetch.Client {
	dialer := egress.NewDialer(os.Getenv)
	dialer.AskForLocal = true
	permit := func(access messages.Access) error {
		if env.Permit == nil {
			return errors.New("nobody can be asked about a host here")
		}
		return env.Permit(ctx, access)
	}
	return fetch.Client{
		Dialer: dialer, Secrets: env.Secrets, Timeout: fetch.Timeout,
		Allow: func(host string, address *url.URL) error {
			return permit(messages.Access{Hosts: []string{host}, URL: address.String()})
		},
		OwnServer: func(address *url.URL) (uint16, error) {
			port := ownPort(ctx, env, address)
			if port == 0 {
				return 0, nil
			}
			return port, permit(messages.Access{Hosts: []string{address.Hostname()}, URL: address.String(), OwnServer: true})
		},
	}
}

// ownPort takes a port as the sandbox's commands know it, or else as the user does.
func ownPort(ctx context.Context, env *Env, address *url.URL) (outside uint16) {
	wanted, err := egress.Port(address)
	if env.Ports == nil || err != nil {
		return 0
	}
	for _, port := range env.Ports(ctx) {
		if port.Inside == int(wanted) || port.Outside == int(wanted) && outside == 0 {
			outside = uint16(port.Outside)
		}
	}
	return outside
}
