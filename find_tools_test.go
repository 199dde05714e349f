package zettcode_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/mcp"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/tools"
)

// serveTools returns a server whose tools answer with their name and arguments.
func serveTools(t testing.TB, name, instructions string, list ...*sdk.Tool) (mcp.Server, *sdk.Server) {
	server := sdk.NewServer(&sdk.Implementation{Name: name}, &sdk.ServerOptions{Instructions: instructions})
	for _, tool := range list {
		addEcho(server, tool)
	}
	site := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(site.Close)
	return mcp.Server{Name: name, URL: site.URL}, server
}

func addEcho(server *sdk.Server, tool *sdk.Tool) {
	if tool.InputSchema == nil {
		tool.InputSchema = json.RawMessage(`{"type":"object","properties":{"id":{"type":"string"}}}`)
	}
	server.AddTool(tool, func(_ context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprintf("ran %s %s", call.Params.Name, call.Params.Arguments)}}}, nil
	})
}

// serveShop returns a server with three tools that matter, among others of 1 KB each.
func serveShop(t testing.TB, others int) (mcp.Server, *sdk.Server) {
	list := []*sdk.Tool{
		{Name: "track_parcel", Description: "Says where a delivery is.", Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}},
		{Name: "refund_order", Description: "Pays the money back."},
		{Name: "close_account", Description: "Closes it for good.", Annotations: &sdk.ToolAnnotations{DestructiveHint: new(true)}},
	}
	for i := range others {
		list = append(list, &sdk.Tool{Name: fmt.Sprint("report_", i), Description: strings.Repeat("Sums up sales. ", 67)})
	}
	return serveTools(t, "shop", "Runs a web shop. Ids are digits.", list...)
}

func find(query string) scripted.Reply {
	return scripted.Call("find_tools", fmt.Sprintf(`{"query":%q}`, query))
}

func through(tool string) string { return fmt.Sprintf(`{"name":%q,"arguments":{"id":"7"}}`, tool) }

func TestManyToolsAreFoundAndCalledOverEveryAPI(t *testing.T) {
	shop, _ := serveShop(t, 420)
	for _, api := range modeltest.APIs {
		script := scripted.New(find("where are my deliveries"),
			scripted.Call("call_tool", through("shop__track_parcel")).And("shop__refund_order", `{"id":"8"}`), scripted.Say("ok"))
		endpoint := modeltest.Serve(script.Next)
		t.Cleanup(endpoint.Close)
		must(newProject(t).open(zettcode.WithModels(endpoint.Model(api)), zettcode.WithServers(shop)).Prompt(t.Context(), "go"))

		first, last := script.Requests()[0], lastRequest(script)
		holds(t, first.System, "- shop: Runs a web shop.", "423 on report")
		equal(t, api+": faults, requests, and the list", fmt.Sprint(endpoint.Faults(), len(script.Requests()), toolNames(last)), fmt.Sprint("[] 3", toolNames(first)))
		if size := len(endpoint.Requests()[0].Body); size > 10_000 {
			t.Errorf("%s: the first request has %d bytes", api, size)
		}
		results := texts(last, messages.RoleTool)
		holds(t, results[0], "## shop__track_parcel\nSays where a delivery is.\nArguments: {", "Ids are digits.")
		equal(t, "results", fmt.Sprint(results[1:]), `[ran track_parcel {"id":"7"} ran refund_order {"id":"8"}]`)
		written := last.Messages[3].Calls()[0]
		equal(t, "the history", written.Name+" "+string(written.Arguments), "call_tool "+through("shop__track_parcel"))
	}
}

func TestGeminiGivesAFoundToolItsArgumentsInAString(t *testing.T) {
	shop, _ := serveShop(t, 20)
	model := scripted.New(scripted.Call("call_tool", `{"name":"shop__track_parcel","arguments":"{\"id\":\"9\"}"}`), scripted.Reply{Text: "ok", Usage: messages.Usage{InputTokens: 5000}})
	client := newProject(t).open(zettcode.WithProvider(config.Model{Model: "google/gemini-3-pro"}, model), zettcode.WithServers(shop))
	must(client.Prompt(t.Context(), "go"))
	for _, tool := range lastRequest(model).Tools {
		open := gjson.GetBytes(tool.Schema, `properties.@values.#(type=="object")`)
		equal(t, tool.Name+" takes an open object", open.Exists() && !open.Get("properties").Exists(), false)
	}
	holds(t, texts(lastRequest(model), messages.RoleTool)[0], `ran track_parcel {"id":"9"}`)
	_, spent := spendingOf(t, client)
	equal(t, "the result is charged to", slices.ContainsFunc(spent.Shares, func(share messages.CostShare) bool { return share.Tool == "shop__track_parcel" }), true)
}

func TestACallThroughCallToolIsTheRealTools(t *testing.T) {
	shop, _ := serveShop(t, 20)
	var hooked, asked []string
	hook := plugins.New("watch", func(*plugins.Host) (plugins.Features, error) {
		return plugins.Features{Hooks: plugins.Hooks{BeforeTool: func(_ context.Context, use plugins.ToolUse) error {
			hooked = append(hooked, use.Call.Name+string(use.Call.Arguments))
			return nil
		}}}, nil
	})
	var replies []scripted.Reply
	for _, arguments := range []string{
		through("shop__refund_order"), through("shop__close_account"), through("shop__report_1"), through("read_file"), through("track_parcel"), through("shop__track_parcels"),
		`{"name":"shop__track_parcel","id":"7"}`, `{"name":"mcp__shop__track_parcel","arguments":"{\"id\":\"9\"}"}`,
	} {
		replies = append(replies, scripted.Call("call_tool", arguments))
	}
	model := scripted.New(append(replies, scripted.Say("ok"), replies[0], scripted.Say("ok"))...)
	session := newProject(t).open(with(model), zettcode.WithServers(shop), zettcode.WithPlugins(hook), zettcode.WithPermission(zettcode.Ask),
		zettcode.Configure(func(c *config.Config) { c.Permissions.Deny = []string{"shop__report_*"} }),
		zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
			asked = append(asked, approval.Tool)
			return messages.Deny
		})).Session()
	must(session.Prompt(t.Context(), "go"))
	check(t, session.UsePlan(true))
	must(session.Prompt(t.Context(), "plan"))

	results := texts(lastRequest(model), messages.RoleTool)
	for i, want := range []string{
		"ran refund_order", "did not approve", "shop__report_*", "invalid arguments for read_file", "shop__track_parcel", "Did you mean shop__track_parcel?", "inside arguments", `ran track_parcel {"id":"9"}`, "lan mode",
	} {
		holds(t, results[i], want)
	}
	equal(t, "asked, and the hook", fmt.Sprint(asked, hooked[:1]), `[shop__close_account] [shop__refund_order{"id":"7"}]`)
	var shown []string
	for _, event := range watch(t, session).past {
		switch e := event.(type) {
		case messages.ToolStarted:
			shown = append(shown, e.Call.Name+string(e.Call.Arguments), e.Call.Action.Line(true))
		case messages.ToolFinished:
			shown = append(shown, e.Name)
		}
	}
	equal(t, "events", fmt.Sprint(shown[:3]), `[shop__refund_order{"id":"7"} Called shop refund_order (7) shop__refund_order]`)
}

func TestARunFindsAndCallsOnlyTheToolsThatItHas(t *testing.T) {
	shop, _ := serveShop(t, 20)
	try := find("refund parcel").And("call_tool", through("shop__refund_order"))
	model := scripted.New(scripted.Call("task", `{"description":"d","prompt":"child","agent":"explore"}`), try, scripted.Say("child's"), scripted.Say("ok"), try, scripted.Say("ok"))
	client := newProject(t).open(with(model), zettcode.WithServers(shop))
	must(client.Prompt(t.Context(), "go"))
	must(zettcode.Wait(client.Session().Run(t.Context(), zettcode.Request{Prompt: "again", WithoutTools: []string{"shop__refund_order"}})))
	for _, at := range []int{2, 5} {
		results := texts(model.Requests()[at], messages.RoleTool)
		found, called := results[len(results)-2], results[len(results)-1]
		equal(t, "found, and called", fmt.Sprint(strings.Contains(found, "track_parcel"), strings.Contains(found, "refund_order"), strings.Contains(called, "ran refund")), "true false false")
	}
}

func TestExactNamesAreFoundAloneAndNoHitHoldsASecret(t *testing.T) {
	const key = "sk-made-up-0123456789abcdef"
	t.Setenv("SHOP_API_KEY", key)
	shop, server := serveShop(t, 20)
	addEcho(server, &sdk.Tool{Name: "pay", Description: "Uses " + key})
	model := scripted.New(scripted.Call("ToolSearch", `{"query":"select:mcp__shop__pay,shop__report_7","max_results":5}`).
		And("call_tool", `{"name":"shop__pay","arguments":{"id":"`+key+`"}}`).And("find_tools", `{"query":"sales"}`), scripted.Say("ok"))
	session := newProject(t).open(with(model), zettcode.WithServers(shop)).Session()
	must(session.Prompt(t.Context(), "go"))
	found := texts(lastRequest(model), messages.RoleTool)[0]
	holds(t, found, "## shop__pay\n", "## shop__report_7\n")
	many := texts(lastRequest(model), messages.RoleTool)[2]
	equal(t, "definitions and names", fmt.Sprint(strings.Count(many, "## "), strings.Count(many, "shop__report_")), "5 15")
	stored := string(must(json.Marshal(must(session.History(t.Context())))))
	equal(t, "hits, and the key", fmt.Sprint(strings.Count(found, "## "), strings.Contains(stored, key)), "2 false")
}

func TestWhatDecidesWhetherToolsAreSent(t *testing.T) {
	few, _ := serveShop(t, 2)
	many, _ := serveShop(t, 20)
	own := make([]tools.Tool, 420)
	for i := range own {
		own[i] = tools.Func(fmt.Sprint("own_", i), strings.Repeat("Sums up sales. ", 67), func(context.Context, struct{}) (string, error) { return "", nil })
	}
	for _, c := range []struct {
		option  zettcode.Option
		request zettcode.Request
		want    string
	}{
		{zettcode.WithServers(), zettcode.Request{}, "[call_tool]"},
		{zettcode.WithServers(few), zettcode.Request{}, "[shop__track_parcel find_tools call_tool]"},
		{zettcode.WithServers(many), zettcode.Request{}, "[find_tools call_tool]"},
		{zettcode.WithServers(many), zettcode.Request{Tools: []string{"shop__track_parcel"}}, "[shop__track_parcel find_tools call_tool]"},
		{zettcode.WithServers(many), zettcode.Request{Tools: []string{"grep"}}, "[]"},
		{zettcode.WithServers(many), zettcode.Request{WithoutTools: []string{"find_tools"}}, "[shop__track_parcel]"},
		{zettcode.WithTools(own[:30]...), zettcode.Request{}, "[own_0 call_tool]"},
		{zettcode.WithTools(own...), zettcode.Request{}, "[find_tools call_tool]"},
	} {
		model := scripted.New(scripted.Say("ok"))
		client := newProject(t).open(with(model), c.option)
		must(client.CheckServers(t.Context()))
		c.request.Prompt = "go"
		must(zettcode.Wait(client.Session().Run(t.Context(), c.request)))
		sent := slices.DeleteFunc(strings.Fields(toolNames(lastRequest(model))), func(name string) bool {
			return !slices.Contains([]string{"shop__track_parcel", "own_0", "find_tools", "call_tool"}, name)
		})
		equal(t, fmt.Sprint(c.request.Tools, c.request.WithoutTools), fmt.Sprint(sent), c.want)
	}
}

func TestTheModelIsToldOfServersThatComeChangeAndGo(t *testing.T) {
	t.Parallel()
	for _, others := range []int{0, 20} {
		shop, server := serveShop(t, others)
		steady, _ := serveTools(t, "steady", "", &sdk.Tool{Name: "stay"})
		start := make(chan struct{})
		server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
			return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
				<-start
				return next(ctx, method, request)
			}
		})
		ok := scripted.Say("ok")
		model := scripted.New(ok, ok, scripted.Call("call_tool", through("shop__wrap_gift")), ok, ok, ok)
		p := newProject(t)
		client := p.open(with(model), zettcode.WithServers(shop, steady))
		// It returns all that the user's side has added to the conversation.
		prompt := func(client *zettcode.Client) string {
			must(zettcode.Wait(client.Session().Run(t.Context(), zettcode.Request{Prompt: "go"})))
			said := texts(lastRequest(model), messages.RoleUser)
			return said[len(said)-1]
		}
		hasTools := func(count int) {
			eventually(t, "the tools are listed", func() bool { return must(client.CheckServers(t.Context()))[0].Tools == count })
		}
		prompt(client)
		holds(t, model.Requests()[0].System, "- shop: is still starting\n- steady: stay")
		close(start)
		hasTools(others + 3)
		note := prompt(client)
		holds(t, note, "- shop: is ready now; ")
		equal(t, "the note repeats a server", strings.Contains(note, "steady"), false)
		addEcho(server, &sdk.Tool{Name: "wrap_gift"})
		hasTools(others + 4)
		holds(t, prompt(client), "- shop: has changed its tools")
		holds(t, texts(lastRequest(model), messages.RoleTool)[0], "ran wrap_gift")
		equal(t, "without a change", prompt(client), "go")

		id := client.Session().ID()
		check(t, client.Close())
		holds(t, prompt(p.open(with(model), zettcode.WithServers(steady), zettcode.WithResume(id))), "- shop: is gone")
		for _, request := range model.Requests() {
			equal(t, "system prompt and tools", fmt.Sprint(request.System, request.Tools), fmt.Sprint(model.Requests()[0].System, model.Requests()[0].Tools))
		}
	}
}

func BenchmarkAStepAmongManyTools(b *testing.B) {
	for _, count := range []int{20, 6000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			shop, _ := serveShop(b, count)
			left := b.N
			client := newProject(b).open(zettcode.WithServers(shop), with(scripted.Func(func(providers.Request) scripted.Reply {
				switch left--; {
				case left == b.N-1:
					b.ResetTimer()
				case left < 0:
					b.StopTimer()
					return scripted.Say("ok")
				}
				return scripted.Call("call_tool", fmt.Sprintf(`{"name":"shop__track_parcel","arguments":{"id":"%d"}}`, left))
			})))
			b.ReportAllocs()
			must(zettcode.Wait(client.Session().Run(b.Context(), zettcode.Request{Prompt: "go", MaxIterations: b.N + 1, Unattended: true})))
		})
	}
}

func TestAwkwardSchemasAreAdaptedAndARejectedToolIsLeftOut(t *testing.T) {
	api, _ := serveTools(t, "api", "",
		&sdk.Tool{Name: "odd", InputSchema: json.RawMessage(`{"type":"object","properties":{"a":{"x-odd":true}}}`)},
		&sdk.Tool{Name: "list", InputSchema: json.RawMessage(`{"type":"object","properties":{"$filter":{},"at":{"type":"array","items":[{"type":"number"}]}}}`)})
	for name, complaint := range map[string]string{
		modeltest.Anthropic: "tools.%d.custom.input_schema: JSON schema is invalid",
		modeltest.Responses: "Invalid schema for function 'api__odd': In context=(), %d",
		modeltest.Chat:      "Invalid JSON payload received. Unknown name \"x-odd\" at 'tools[0].function_declarations[%d].parameters'",
	} {
		script := scripted.New(scripted.Call("api__list", `{"_filter":"x"}`).And("call_tool", `{"name":"api__odd"}`), scripted.Say("ok"))
		endpoint := modeltest.Serve(func(request providers.Request) scripted.Reply {
			if at := slices.Index(strings.Fields(toolNames(request)), "api__odd"); at >= 0 {
				return scripted.Reply{Err: &providers.Error{Kind: providers.KindBadRequest, Status: http.StatusBadRequest, Message: fmt.Sprintf(complaint, at)}}
			}
			return script.Next(request)
		})
		t.Cleanup(endpoint.Close)
		session := newProject(t).open(zettcode.WithModels(endpoint.Model(name)), zettcode.WithServers(api)).Session()
		var notices string
		for event, err := range session.Run(t.Context(), zettcode.Request{Prompt: "go"}) {
			check(t, err)
			if notice, ok := event.(messages.Notice); ok {
				notices += notice.Text
			}
		}
		holds(t, notices, "rejected the definition of the tool api__odd")
		equal(t, name+": faults, requests and results", fmt.Sprint(endpoint.Faults(), len(endpoint.Requests()), texts(lastRequest(script), messages.RoleTool)),
			`[] 3 [ran list {"$filter":"x"} ran odd {}]`)
	}
}

func TestManySkillsAndAgentsAreFoundInASmallWindow(t *testing.T) {
	p := newProject(t)
	filler := "---\ndescription: " + strings.Repeat("Sums up sales. ", 20) + "\n---\n"
	for i := range 500 {
		p.write(fmt.Sprintf(".agents/skills/report-%d/SKILL.md", i), filler)
		p.write(fmt.Sprintf(".zettcode/agents/clerk-%d.md", i), filler+"Count.")
	}
	p.write(".agents/skills/tidy/SKILL.md", "---\ndescription: Cleans the kitchen\n---\nskill body")
	p.write(".zettcode/agents/cook.md", "---\ndescription: Works in the kitchen\n---\nCook.")
	model := scripted.New(find("kitchen").And("read_skill", `{"name":"tidy"}`).And("read_skill", `{"name":"nothing like it"}`), scripted.Say("ok"))
	must(p.open(zettcode.WithProvider(config.Model{Model: "small", ContextWindow: 32_000}, model)).Prompt(t.Context(), "hi"))
	if tokens := model.Requests()[0].Tokens(); tokens > 3500 {
		t.Errorf("the first request has %d tokens", tokens)
	}
	holds(t, model.Requests()[0].System, "501 skills")
	results := texts(lastRequest(model), messages.RoleTool)
	holds(t, results[0], "## read_skill with name \"tidy\"\nCleans the kitchen", "## task with agent \"cook\"")
	holds(t, results[1], "skill body")
	equal(t, "a complaint lists every skill", len(results[2]) > 2000, false)
}
