package zettcode_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/tools"
)

// ownSite returns the port of a server that redirects /away to itself under the name localhost, and its count of requests.
func ownSite(t *testing.T) (port string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path == "/away" {
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1)+"/there", http.StatusFound)
			return
		}
		fmt.Fprint(w, "<h1>Own site</h1>text")
	}))
	t.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://127.0.0.1"), requests
}

func webFetch(address string) scripted.Reply {
	return scripted.Call("web_fetch", fmt.Sprintf(`{"url":%q}`, address))
}

func TestAFetchGoesByLevelAndRules(t *testing.T) {
	port, requests := ownSite(t)
	calls := []scripted.Reply{webFetch("127.0.0.1" + port), webFetch("127.0.0.1" + port + "/away")}
	own, full := zettcode.WithAllow("WebFetch(domain:127.0.0.1)"), zettcode.WithPermission(zettcode.Full)
	for i, c := range []struct {
		options  []zettcode.Option
		want     string
		requests int32
	}{
		{[]zettcode.Option{zettcode.WithPermission(zettcode.Deny)}, "denied denied", 0},
		{nil, "asks asks", 0},
		{[]zettcode.Option{zettcode.WithPermission(zettcode.Safe), zettcode.Configure(func(c *config.Config) { c.Shell.Network = true })}, "asks asks", 0},
		{[]zettcode.Option{zettcode.WithAllow("Network")}, "asks asks", 0},
		{[]zettcode.Option{own}, "runs asks", 2},
		{[]zettcode.Option{full}, "runs runs", 3},
		{[]zettcode.Option{full, zettcode.WithDeny("Network(localhost)")}, "runs denied", 2},
		{[]zettcode.Option{full, zettcode.WithDeny("WebFetch")}, "denied denied", 0},
	} {
		words, _ := outcomes(t, newProject(t), calls, append([]zettcode.Option{zettcode.WithPermission(zettcode.Ask)}, c.options...)...)
		equal(t, fmt.Sprint("case ", i), fmt.Sprint(words, requests.Swap(0)), fmt.Sprint(c.want, c.requests))
	}
}

func TestTheUserSeesTheAddressOfAFetch(t *testing.T) {
	port, _ := ownSite(t)
	first, second := "http://127.0.0.1"+port+"/away", "http://localhost"+port+"/there"
	var asked []string
	approve := zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
		asked = append(asked, approval.Host+" "+approval.URL)
		return messages.Allow
	})
	_, results := outcomes(t, newProject(t), []scripted.Reply{webFetch(first), webFetch(first)}, zettcode.WithPermission(zettcode.Ask), approve)
	equal(t, "asked", strings.Join(asked, ", "), "127.0.0.1 "+first+", localhost "+second)
	holds(t, results[1], "Redirected to "+second, "# Own site")
}

func TestAnAskRuleForAToolAsksAtEachCallToAHost(t *testing.T) {
	own := tools.Define("own", "Connects to nothing.", tools.Reads, func(string, struct{}) (tools.Call, error) {
		return tools.Call{Hosts: []string{"a.test"}, Run: func(context.Context, *tools.Env) (tools.Result, error) { return tools.Result{}, nil }}, nil
	})
	asked := 0
	outcomes(t, newProject(t), []scripted.Reply{scripted.Call("own", "{}"), scripted.Call("own", "{}")}, zettcode.WithTools(own), zettcode.WithAsk("own"),
		zettcode.WithApprovalHandler(func(context.Context, messages.Approval) messages.Decision { asked++; return messages.Allow }))
	equal(t, "questions", asked, 2)
}

func TestAFetchWithASecretIsRefusedBeforeAnyQuestion(t *testing.T) {
	const secret = "made-up-0123456789abcdef"
	t.Setenv("SERVICE_TOKEN", secret)
	port, requests := ownSite(t)
	_, results := outcomes(t, newProject(t), []scripted.Reply{webFetch("127.0.0.1" + port + "/?t=" + secret)}, zettcode.WithAsk("web_fetch"))
	holds(t, results[0], "no secret is sent")
	equal(t, "requests", requests.Load(), 0)
}

func TestPlansAndExplorersMayFetch(t *testing.T) {
	port, _ := ownSite(t)
	client := newProject(t).open(zettcode.WithPermission(zettcode.Safe), zettcode.WithAllow("Network(127.0.0.1)"), with(cast(map[string][]scripted.Reply{
		"go": {delegate(`,"agent":"explore"`, "child")}, "child": {webFetch("127.0.0.1" + port), webFetch("localhost" + port)},
	})))
	check(t, client.Session().UsePlan(true))
	holds(t, must(client.Prompt(t.Context(), "go")).Text, "# Own site", "localhost needs approval")
}

func TestWhoIsOfferedWebFetch(t *testing.T) {
	disable := func(name string) zettcode.Option {
		return zettcode.Configure(func(c *config.Config) { c.Plugins.Disable = []string{name} })
	}
	own := tools.Func("web_fetch", "Own", func(context.Context, struct{}) (string, error) { return "", nil })
	plugin := plugins.New("mine", func(*plugins.Host) (plugins.Features, error) { return plugins.Features{Tools: plugins.Offer(own)}, nil })
	for i, c := range []struct {
		options []zettcode.Option
		want    string
	}{
		{nil, "GET"},
		{[]zettcode.Option{disable("web")}, ""},
		{[]zettcode.Option{disable("shell")}, ""},
		{[]zettcode.Option{zettcode.Configure(func(c *config.Config) { c.Plugins.Enabled = false })}, ""},
		{[]zettcode.Option{disable("shell"), zettcode.WithTools(tools.WebFetch())}, "GET"},
		{[]zettcode.Option{zettcode.WithTools(own)}, "Own"},
		{[]zettcode.Option{zettcode.WithPlugins(plugin)}, "Own"},
	} {
		model, got := scripted.New(scripted.Say("ok")), ""
		must(newProject(t).open(append(c.options, with(model))...).Prompt(t.Context(), "go"))
		for _, spec := range lastRequest(model).Tools {
			if spec.Name == "web_fetch" {
				got += spec.Description[:3]
			}
		}
		equal(t, fmt.Sprint("case ", i), got, c.want)
	}
}
