//go:build unix

package acp

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	protocol "github.com/coder/acp-go-sdk"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/proctest"
	"github.com/zettcode/zettcode/providers/scripted"
)

// serveMCP makes the test binary an MCP server that notes its process id in a file, and has a tool that tells it.
func serveMCP() {
	fmt.Fprintln(must(os.OpenFile("pids", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)), os.Getpid())
	server := sdk.NewServer(&sdk.Implementation{Name: "own"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "pid"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprint("pid ", os.Getpid())}}}, nil, nil
	})
	server.AddPrompt(&sdk.Prompt{Name: "tour"}, nil)
	_ = server.Run(context.Background(), &sdk.StdioTransport{})
}

func ownServer(name string) protocol.McpServer {
	return protocol.McpServer{Stdio: &protocol.McpServerStdio{
		Name: name, Command: must(os.Executable()), Args: []string{}, Env: []protocol.EnvVariable{{Name: "SERVE_MCP", Value: "1"}},
	}}
}

func (s thread) close() {
	must(s.agent.CloseSession(s.Context(), protocol.CloseSessionRequest{SessionId: s.id}))
}

func TestSessionsShareAServerAndKeepTheirOwnModelAndLevel(t *testing.T) {
	model := func(name string) *scripted.Model {
		return scripted.New(scripted.Call("own__pid", "{}"), shell("echo ran > "+name), scripted.Say("I am "+name))
	}
	e := newProject(t).connect(with(model("first")), zettcode.WithProvider(config.Model{Model: "other", ContextWindow: 77_000}, model("other")))
	a, b := e.open(ownServer("own")), e.open(ownServer("own"))
	must(a.choose("model", "other"))
	must(a.choose("effort", "high"))
	equal(t, must(a.choose("mode", "deny")), "deny other high ")
	equal(t, must(b.choose("effort", "low")), "full scripted low ")
	later := e.open(ownServer("own"))
	equal(t, must(later.choose("model", "scripted")), "full scripted medium ")
	later.close()

	a.await("tour")
	pid := strings.TrimSpace(e.read("pids"))
	a.prompt("go")
	e.holds(a.view().json, "pid "+pid, "I am other")
	a.close()
	b.prompt("go")
	e.holds(b.view().json, "pid "+pid, "I am first")
	equal(t, e.read("other")+"|"+e.read("first"), "|ran\n")

	separate := e.open(ownServer("another"))
	separate.await("tour")
	b.close()
	pids := strings.Fields(e.read("pids"))
	equal(t, len(pids), 2)
	equal(t, [2]bool{proctest.Alive(pids[0]), proctest.Alive(pids[1])}, [2]bool{false, true})
}

func TestClosingASessionKillsOnlyItsJobs(t *testing.T) {
	job := func(name string) scripted.Reply {
		return scripted.Call("run_shell", `{"command":"echo $$ > `+name+`; exec sleep 600","background":true}`)
	}
	done := scripted.Say("Done.")
	e := newProject(t).connect(script(job("own"), scripted.Call("task", `{"description":"d","prompt":"p"}`), job("child"), done, done, job("other"), done))
	a, b := e.open(), e.open()
	a.prompt("go")
	b.prompt("go")
	a.eventually(func() bool { return strings.Count(e.read("own")+e.read("child")+e.read("other"), "\n") == 3 })
	a.close()
	b.eventually(func() bool { return !proctest.Alive(e.read("own")) && !proctest.Alive(e.read("child")) })
	equal(t, proctest.Alive(e.read("other")), true)
}

func TestSessionsOfOneClientCannotMessageEachOther(t *testing.T) {
	model := scripted.New(scripted.Say("Done."), scripted.Call("task", `{"description":"d","prompt":"p"}`), scripted.Say("Done."), scripted.Say("Done."))
	e := newProject(t).connect(with(model), zettcode.Configure(func(c *config.Config) { c.Sessions.Enabled, c.Harness.SubagentMessaging = new(true), true }))
	a, b := e.open(), e.open()
	a.prompt("go")
	b.prompt("go")
	equal(t, len(model.Requests()), 4)
	for _, request := range model.Requests() {
		equal(t, strings.Contains(asJSON(request.Tools), "send_message"), false)
	}
}

func TestLoadingByTheStartOfAnIDLeavesThatSessionOpen(t *testing.T) {
	s := newProject(t).connect(script(scripted.Say("One."), scripted.Say("Two."))).open()
	s.prompt("go")
	_, err := s.load(s.id[:len(s.id)-1])
	s.refused(err, codeNotFound, "whole id")
	equal(t, s.prompt("again"), protocol.StopReasonEndTurn)
}

func TestAPanicFailsOnlyItsRequest(t *testing.T) {
	e := newProject(t).connect(zettcode.Configure(func(*config.Config) { panic("in an option") }), script())
	_, err := e.agent.NewSession(t.Context(), protocol.NewSessionRequest{Cwd: e.dir, McpServers: []protocol.McpServer{}})
	e.refused(err, codeInternal, "panic: in an option; its stack is in "+e.store)
	must(e.agent.ListSessions(t.Context(), protocol.ListSessionsRequest{}))
}
