package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/zettcode/zettcode/internal/testkit/plugintest"
	"github.com/zettcode/zettcode/plugins"
)

// TestMain lets the test binary stand in for a server's program.
func TestMain(m *testing.M) {
	mode := os.Getenv("FAKE_SERVER")
	if mode == "" {
		goleak.VerifyTestMain(m)
	}
	pids, _ := os.OpenFile("pids", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	fmt.Fprintln(pids, os.Getpid())
	fmt.Println(`Starting up...` + "\n" + `{"level":"info"}`)
	fmt.Fprintln(os.Stderr, "a log line")
	for _, err := os.Stat("go"); mode == "slow" && err != nil; _, err = os.Stat("go") {
		time.Sleep(5 * time.Millisecond)
	}
	_ = fake(mode).Run(context.Background(), &sdk.StdioTransport{})
	if mode == "stubborn" {
		time.Sleep(time.Minute)
	}
}

func program(name, mode string) Server {
	self, _ := os.Executable()
	return Server{Name: name, Command: self, Env: map[string]string{"FAKE_SERVER": mode, "GORACE": "atexit_sleep_ms=0"}}
}

func start(tb testing.TB, w *plugintest.Fixture, servers ...Server) (*Plugin, plugins.Features) {
	plugin := New(w.Host)
	plugin.Start(servers)
	features := w.Features(plugin)
	tb.Cleanup(features.Close)
	return plugin, features
}

func connect(tb testing.TB, w *plugintest.Fixture, servers ...Server) (*Plugin, plugins.Features) {
	plugin, features := start(tb, w, servers...)
	plugin.Await(w.Context)
	return plugin, features
}

func text(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

func fake(mode string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "fake"}, &sdk.ServerOptions{PageSize: 3, Instructions: "Echo before you grow."})
	type request = *sdk.CallToolRequest
	add := func(name string, run func(context.Context, request) *sdk.CallToolResult) {
		tool := &sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`), Annotations: &sdk.ToolAnnotations{ReadOnlyHint: name == "echo"}}
		if name == "die" || name == "echo" {
			tool.Annotations.DestructiveHint = new(true)
		}
		server.AddTool(tool, func(ctx context.Context, r request) (*sdk.CallToolResult, error) { return run(ctx, r), nil })
	}
	echo := func(_ context.Context, r request) *sdk.CallToolResult {
		return text(r.Params.Name + " " + string(r.Params.Arguments))
	}
	for _, name := range []string{"echo", "a.b", "a_b", "c.d", strings.Repeat("long", 18), "unusable"} {
		add(name, echo)
	}
	add("env", func(context.Context, request) *sdk.CallToolResult { return text(strings.Join(os.Environ(), "\n")) })
	add("grow", func(context.Context, request) *sdk.CallToolResult { add("grown", echo); return text("ok") })
	add("data", func(context.Context, request) *sdk.CallToolResult {
		return &sdk.CallToolResult{StructuredContent: map[string]int{"n": 1}}
	})
	add("die", func(context.Context, request) *sdk.CallToolResult {
		fmt.Fprintln(os.Stderr, "out of luck with", os.Getenv("DB_TOKEN"))
		os.Exit(3)
		return nil
	})
	add("hang", func(ctx context.Context, r request) *sdk.CallToolResult {
		_ = r.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1, Total: 2})
		<-ctx.Done()
		add("cancelled", echo)
		return text("late")
	})
	add("picture", func(context.Context, request) *sdk.CallToolResult {
		var file bytes.Buffer
		_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, 4, 2)))
		badChunk := slices.Insert(slices.Clone(file.Bytes()), 33, []byte("\x00\x00\x00\x01tEXta????")...)
		return &sdk.CallToolResult{Content: []sdk.Content{
			&sdk.ImageContent{Data: badChunk}, &sdk.ImageContent{Data: file.Bytes()[:30]}, &sdk.AudioContent{Data: []byte("abc"), MIMEType: "audio/wav"},
		}}
	})
	add("form", func(ctx context.Context, r request) *sdk.CallToolResult {
		const form = `{"type":"object","required":["age"],"properties":{"age":{"type":"integer"},"size":{"type":"string","enum":["s","m"],"default":"m"}}}`
		reply, err := r.Session.Elicit(ctx, &sdk.ElicitParams{Message: "Who?", RequestedSchema: json.RawMessage(form)})
		if err != nil {
			return text(err.Error())
		}
		return text(fmt.Sprint(reply.Action, reply.Content))
	})
	prompt := &sdk.Prompt{Name: "review", Arguments: []*sdk.PromptArgument{{Name: "file", Required: true}, {Name: "focus"}}}
	server.AddPrompt(prompt, func(_ context.Context, r *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: fmt.Sprint(r.Params.Arguments)}}}}, nil
	})
	server.AddResource(&sdk.Resource{Name: "Notes", URI: "memo://notes/a.md"}, func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{Text: "the notes"}}}, nil
	})
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, r sdk.Request) (sdk.Result, error) {
			if mode == "modern" && method == "initialize" {
				return nil, &jsonrpc.Error{Code: sdk.CodeUnsupportedProtocolVersion, Message: "too old"}
			}
			result, err := next(ctx, method, r)
			if list, ok := result.(*sdk.ListToolsResult); ok {
				for i, tool := range list.Tools {
					if tool.Name == "unusable" {
						list.Tools[i] = &sdk.Tool{Name: tool.Name, InputSchema: json.RawMessage(`{"type":"string"}`)}
					}
				}
			}
			return result, err
		}
	})
	return server
}
