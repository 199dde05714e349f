package zettcode_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins/mcp"
	"github.com/zettcode/zettcode/providers/scripted"
)

// ownHome gives the test a home directory of its own.
func ownHome(t *testing.T) project {
	home := newProject(t)
	t.Setenv("HOME", home.dir)
	return home
}

// serveMCP returns a server with a tool that only reads, and one with an awkward name and schema.
func serveMCP(t *testing.T) (mcp.Server, *sdk.Server) {
	server := sdk.NewServer(&sdk.Implementation{Name: "board"}, nil)
	var picture bytes.Buffer
	check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 2))))
	answer := func(parts ...sdk.Content) sdk.ToolHandler {
		return func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: parts}, nil
		}
	}
	server.AddTool(&sdk.Tool{Name: "look", InputSchema: json.RawMessage(`{"type":"object"}`), Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}},
		answer(&sdk.TextContent{Text: "looked"}, &sdk.ImageContent{Data: picture.Bytes(), MIMEType: "image/png"}))
	server.AddTool(&sdk.Tool{Name: "card.move", InputSchema: json.RawMessage(`{"type":"object","oneOf":[{"properties":{"to":{"type":"string"}}}]}`)},
		answer(&sdk.TextContent{Text: "card was moved"}))
	site := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(site.Close)
	return mcp.Server{Name: "board", URL: site.URL}, server
}

func TestMCPToolsWorkOverEveryAPI(t *testing.T) {
	board, _ := serveMCP(t)
	for _, api := range modeltest.APIs {
		for _, multimodal := range []bool{false, true} {
			script := scripted.New(scripted.Call("board__look", "{}").And("board__card_move", `{"to":"done"}`), scripted.Say("ok"))
			endpoint := modeltest.Serve(script.Next)
			t.Cleanup(endpoint.Close)
			model := endpoint.Model(api)
			model.Multimodal = multimodal
			client := newProject(t).open(zettcode.WithModels(model), zettcode.WithServers(board))
			must(client.CheckServers(t.Context()))
			must(client.Prompt(t.Context(), "go"))
			body := string(endpoint.Requests()[1].Body)
			holds(t, body, "looked", "card was moved")
			equal(t, api+": faults, oneOf and image", fmt.Sprint(endpoint.Faults(), strings.Contains(body, "oneOf"), strings.Contains(body, "iVBOR")),
				fmt.Sprint("[] false ", multimodal))
		}
	}
}

func TestPlanModeCallsOnlyReadOnlyMCPTools(t *testing.T) {
	board, _ := serveMCP(t)
	model := scripted.New(scripted.Call("board__look", "{}").And("board__card_move", "{}"), scripted.Say("ok"))
	client := newProject(t).open(with(model), zettcode.WithServers(board))
	must(client.CheckServers(t.Context()))
	check(t, client.Session().UsePlan(true))
	must(client.Prompt(t.Context(), "go"))
	results := texts(lastRequest(model), messages.RoleTool)
	holds(t, results[0], "looked")
	holds(t, strings.ToLower(results[1]), "plan")
}

func TestSubagentsShareOneConnectionThatEndsWithTheClient(t *testing.T) {
	board, server := serveMCP(t)
	sessions := func() (count int) {
		for range server.Sessions() {
			count++
		}
		return count
	}
	scripts, children := map[string][]scripted.Reply{}, make([]string, 30)
	for i := range children {
		children[i] = fmt.Sprint("child ", i)
		scripts[children[i]] = []scripted.Reply{scripted.Call("board__look", "{}")}
	}
	scripts["go"] = []scripted.Reply{delegate("", children...)}
	client := newProject(t).open(with(cast(scripts)), zettcode.WithServers(board))
	must(client.CheckServers(t.Context()))
	equal(t, "answers", strings.Count(must(client.Prompt(t.Context(), "go")).Text, "looked"), 30)
	equal(t, "connections", sessions(), 1)
	check(t, client.Close())
	eventually(t, "the connection ends", func() bool { return sessions() == 0 })
}

func TestInstructionsAndSkillsReachTheModelOnceAcrossAResume(t *testing.T) {
	p := newProject(t)
	p.write("AGENTS.md", "top rule")
	p.write("sub/AGENTS.md", "nested rule")
	p.write("sub/f", "text")
	p.write(".agents/skills/tidy/SKILL.md", "---\ndescription: Tidies up\n---\nskill body")
	read := scripted.Call("read_file", `{"path":"sub/f"}`)
	model := scripted.New(read, scripted.Say("ok"), read, scripted.Say("ok"))
	first := p.open(with(model))
	id := must(first.Prompt(t.Context(), "use @tidy")).SessionID
	check(t, first.Close())
	must(p.open(with(model), zettcode.WithResume(id)).Prompt(t.Context(), "again"))

	request := lastRequest(model)
	holds(t, request.System, "top rule", "tidy: Tidies up")
	equal(t, "system prompt", request.System, model.Requests()[0].System)
	conversation := strings.Join(append(texts(request, messages.RoleUser), texts(request, messages.RoleTool)...), "\n")
	equal(t, "nested file and skill", fmt.Sprint(strings.Count(conversation, "nested rule"), strings.Count(conversation, "skill body")), "1 1")
}

func TestAWorkspacesHooksRunOnceTrusted(t *testing.T) {
	ownHome(t)
	p := newProject(t)
	var manifest strings.Builder
	for _, event := range []string{"session_start", "prompt", "after_tool", "stop"} {
		fmt.Fprintf(&manifest, "[[hooks]]\nevent = %q\ncommand = 'echo %[1]s | tee -a log'\n", event)
	}
	p.write(".zettcode/plugins/p/plugin.toml", manifest.String()+"[[hooks]]\nevent = 'before_tool'\ntools = ['run_shell']\ncommand = 'echo no commands; false'")
	run := func(prepare func(*zettcode.Client)) string {
		model := scripted.New(shell("echo ran >>log").And("glob", `{"pattern":"x"}`), scripted.Say("ok"))
		client := p.open(with(model))
		prepare(client)
		must(client.Prompt(t.Context(), "go"))
		return fmt.Sprint(texts(lastRequest(model), messages.RoleUser), texts(lastRequest(model), messages.RoleTool))
	}
	run(func(client *zettcode.Client) { equal(t, "waiting", len(must(client.Untrusted(t.Context()))), 1) })
	holds(t, run(func(client *zettcode.Client) { check(t, client.Trust(t.Context())) }), "session_start", "prompt", "no commands", "after_tool")
	equal(t, "log", p.read("log"), "ran\nsession_start\nprompt\nafter_tool\nstop\n")
}

func TestADefinedToolNeedsTheShellsPermission(t *testing.T) {
	home := ownHome(t)
	define := scripted.Call("define_tool", `{"name":"hello","description":"d","script":"print('hello')"}`)
	model := scripted.New(define, scripted.Say("ok"), define, scripted.Call("hello", "{}"), scripted.Say("ok"))
	var asked string
	client := newProject(t).open(with(model), zettcode.WithPermission(zettcode.Ask),
		zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
			asked = approval.Command
			return messages.Deny
		}))
	check(t, client.UseHarness(true))
	check(t, client.Session().UsePlan(true))
	must(client.Prompt(t.Context(), "plan"))
	equal(t, "saved in plan mode", home.read(".zettcode/harness/hello.py"), "")
	check(t, client.Session().UsePlan(false))
	must(client.Prompt(t.Context(), "go"))
	holds(t, asked, "python3", "print('hello')")
}

func TestAClosedClientUsesNothingOfTheHomeDirectory(t *testing.T) {
	home, p := ownHome(t), newProject(t)
	home.write(".zettcode/config.toml", "broken")
	home.write(".zettcode/AGENTS.md", "outsider")
	home.write(".zettcode/mcp.json", `{"servers":{"outsider":{"command":"sh","args":["-c","echo x >started"]}}}`)
	home.write(".zettcode/plugins/outsider/plugin.toml", "[[hooks]]\nevent = 'prompt'\ncommand = 'echo x >started'")
	home.write(".zettcode/harness/outsider.py", `# zettcode tool: {"description":"d"}`)
	home.write(".zettcode/agents/outsider.md", "broken")
	home.write(".agents/skills/outsider/SKILL.md", "---\ndescription: d\n---")
	run := func(closed bool) bool {
		model := scripted.New(scripted.Say("ok"))
		client := p.open(with(model), zettcode.Configure(func(c *config.Config) {
			for _, on := range []*bool{&c.MCP.Enabled, &c.Skills.Enabled, &c.AgentsMD.Enabled, &c.Plugins.Enabled, &c.Harness.Subagent} {
				*on = !closed
			}
		}))
		must(client.Prompt(t.Context(), "go"))
		all := fmt.Sprint(lastRequest(model).System, lastRequest(model).Tools, must(client.Plugins(t.Context())), must(client.CheckServers(t.Context())))
		return strings.Contains(all, "outsider") || p.read("started") != ""
	}
	equal(t, "closed, then open", fmt.Sprint(run(true), run(false)), "false true")
}

func TestAnUnattendedRunWaitsForASlowServer(t *testing.T) {
	t.Parallel()
	board, server := serveMCP(t)
	// It is ready only after the wait that an attended run allows.
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "initialize" {
				<-time.After(4 * time.Second)
			}
			return next(ctx, method, request)
		}
	})
	model := scripted.New(scripted.Call("board__look", "{}"), scripted.Say("ok"))
	must(newProject(t).open(with(model), zettcode.WithServers(board)).Prompt(t.Context(), "go"))
	holds(t, texts(lastRequest(model), messages.RoleTool)[0], "looked")
}
