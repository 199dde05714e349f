package lsp

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/zettcode/zettcode/config"
)

func TestSettingsAddChangeAndRemoveServers(t *testing.T) {
	t.Setenv("ZETTCODE_NO_LSP", "")
	settings := config.Default()
	settings.LSP.Disable = []string{"Clangd", "rust-analyzer", "typescript-language-server"}
	settings.LSP.Servers = map[string]config.LanguageServer{
		"zls": {Command: []string{"zls"}, Extensions: []string{"*.ZIG"}}, "gopls": {Options: map[string]any{"staticcheck": true}},
	}
	if err := settings.Normalize(); err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, s := range Servers(settings.LSP) {
		got += fmt.Sprintln(s.Name, s.Command, s.Extensions, s.Options["staticcheck"], s.Options["diagnosticsDelay"])
	}
	if got != "gopls [gopls] [.go] true 0s\nzls [zls] [.zig] <nil> <nil>\npyright [pyright-langserver --stdio] [.py .pyi] <nil> <nil>\n" {
		t.Error(got)
	}
	t.Setenv("ZETTCODE_NO_LSP", "1")
	if len(Servers(settings.LSP)) > 0 {
		t.Error("the variable left servers on")
	}
}

func TestTheSettingsKnowEveryBuiltInServer(t *testing.T) {
	for _, server := range builtIn() {
		settings := config.Default()
		settings.LSP.Disable = []string{server.Name}
		if err := settings.Normalize(); err != nil {
			t.Error(err)
		}
	}
}

func TestDiagnosticsOfAnOlderVersionAreIgnored(t *testing.T) {
	b := newInbox(nil)
	b.expect(pathOf("file:///a%20b.c"), 2)
	publish := func(version int) {
		b.handle("textDocument/publishDiagnostics", fmt.Appendf(nil, `{"uri":"file:///a%%20b.c","version":%d,"diagnostics":[{"message":"m"}]}`, version))
	}
	publish(1)
	if !b.state().awaiting || len(b.diagnostics) > 0 {
		t.Error("version 1 was taken")
	}
	publish(2)
	if b.state().awaiting || len(b.diagnostics) != 1 {
		t.Error("version 2 was not taken")
	}
}

func FuzzServerOutput(f *testing.F) {
	for _, body := range []string{
		`{"jsonrpc":"2.0","id":1,"result":null}`, `{"jsonrpc":"2.0","id":"a","method":"workspace/configuration","params":{"items":[{}]}}`,
		`{"jsonrpc":"2.0","method":"$/progress","params":{"token":1,"value":{"kind":"begin"}}}`,
		`{"jsonrpc":"2.0","method":"textDocument/publishDiagnostics","params":{"uri":"file:///a","diagnostics":[{"severity":1}]}}`,
	} {
		f.Add("Content-Length: 99999999999\r\n\r\n", body)
	}
	f.Fuzz(func(t *testing.T, rest, body string) {
		c := &conn{ctx: context.Background(), out: io.Discard, replies: make(chan *jsonrpc.Response, 1)}
		if c.serve(strings.NewReader(fmt.Sprintf("Content-Length: %d\r\n\r\n%s%s", len(body), body, rest)), newInbox(nil).handle) == nil {
			t.Error("it ended without a cause")
		}
	})
}
