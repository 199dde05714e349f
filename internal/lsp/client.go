package lsp

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"time"

	"github.com/zettcode/zettcode/internal/diagnostics"
)

// client speaks the protocol with one running server. One goroutine uses it.
type client struct {
	*conn
	*inbox
	server Server
	// open has the text of each document that the server takes from us, and not from the disk.
	open map[string]string
	// version is the last that any document got, so that none repeats after a close.
	version int
	// pulls means that the server is asked for diagnostics, and saves that it wants to hear of saved files.
	pulls, saves bool
	// opened means that a document is new since the last diagnostics.
	opened bool
}

func (c *client) initialize(root string) error {
	var result struct {
		Capabilities struct{ DiagnosticProvider, TextDocumentSync json.RawMessage }
	}
	dynamic := object{"dynamicRegistration": true}
	err := c.call("initialize", object{
		// In the sandbox our process has no id.
		"processId": nil, "clientInfo": object{"name": "zettcode"}, "initializationOptions": c.server.Options,
		"rootUri": uriOf(root), "workspaceFolders": []object{{"uri": uriOf(root), "name": filepath.Base(root)}},
		"capabilities": object{
			"window":    object{"workDoneProgress": !c.server.endlessProgress},
			"workspace": object{"configuration": c.settings != nil, "didChangeWatchedFiles": dynamic},
			"textDocument": object{
				"synchronization": object{"didSave": true}, "diagnostic": dynamic,
				"publishDiagnostics": object{"versionSupport": true, "relatedInformation": true},
			},
		},
	}, &result)
	if err != nil {
		return err
	}
	var sync struct{ Save json.RawMessage }
	_ = json.Unmarshal(result.Capabilities.TextDocumentSync, &sync) // it may be a number
	c.pulls, c.saves = isOffered(result.Capabilities.DiagnosticProvider), isOffered(sync.Save)
	c.notify("initialized", object{})
	return nil
}

// isOffered takes a capability, which is a boolean or its options.
func isOffered(capability json.RawMessage) bool {
	return !slices.Contains([]string{"", "null", "false"}, string(capability))
}

func document(path string) object { return object{"uri": uriOf(path)} }

// show gives the server a file's text, or closes its document if there is no file. It reports whether that is news.
func (c *client) show(path string, file diagnostics.File) bool {
	text, isOpen := c.open[path]
	if isOpen == file.Exists && text == file.Text {
		return false
	}
	id := document(path)
	if !file.Exists {
		delete(c.open, path)
		c.expect(path, 0)
		c.notify("textDocument/didClose", object{"textDocument": id})
		return true
	}
	c.version++
	c.open[path], id["version"] = file.Text, c.version
	c.expect(path, c.version)
	if isOpen {
		c.notify("textDocument/didChange", object{"textDocument": id, "contentChanges": []object{{"text": file.Text}}})
	} else {
		c.opened, id["languageId"], id["text"] = true, c.server.languageOf(path), file.Text
		c.notify("textDocument/didOpen", object{"textDocument": id})
	}
	if isOpen && c.saves && c.server.diagnose == nil {
		c.notify("textDocument/didSave", object{"textDocument": document(path)}) // some check a file's users only then
	}
	return true
}

// announce tells of files that have changed on disk.
func (c *client) announce(events []fileEvent) {
	changes := make([]object, len(events))
	for i, event := range events {
		changes[i] = object{"uri": uriOf(event.path), "type": event.kind}
	}
	if len(changes) > 0 {
		c.notify("workspace/didChangeWatchedFiles", object{"changes": changes})
	}
}

// diagnose returns the diagnostics for all that the server was told. The protocol has no one way to know when they are complete.
func (c *client) diagnose() (published, error) {
	if c.server.diagnose != nil {
		return c.server.diagnose(c)
	}
	return c.awaitPublished()
}

// ping returns when the server has read all that was sent. Every server must refuse the request.
func (c *client) ping() error {
	if err := c.call("$/ping", object{}, nil); !isRefusal(err) {
		return err
	}
	return nil
}

// awaitProgress is for a server that reports progress on each change before it reads on.
func (c *client) awaitProgress() (published, error) {
	if err := c.ping(); err != nil {
		return nil, err
	}
	for c.state().working {
		select {
		case <-c.news:
		case <-c.ctx.Done():
			return nil, context.Cause(c.ctx)
		}
	}
	return c.take(), nil
}

// awaitPublished waits until the server has published for each document that changed, and has then been quiet.
// Some publish only what differs, so silence counts as an answer in the end. It asks instead once the server offers that.
func (c *client) awaitPublished() (published, error) {
	const quiet, silence, silenceAfterOpen = 100 * time.Millisecond, 5 * time.Second, 20 * time.Second
	defer func() { c.opened = false }()
	for {
		state, pause := c.state(), quiet
		switch {
		case (c.pulls || state.pulls) && !state.working:
			return c.pull()
		case state.working || state.awaiting && c.opened:
			pause = silenceAfterOpen
		case state.awaiting:
			pause = silence
		}
		select {
		case <-c.news:
		case <-c.ctx.Done():
			return nil, context.Cause(c.ctx)
		case <-time.After(pause):
			if c.pulls || state.pulls {
				return c.pull()
			}
			if pause == quiet {
				return c.take(), nil
			}
			return c.take(), c.ping()
		}
	}
}

func (c *client) pull() (published, error) {
	all := c.take()
	for path := range c.open {
		var report struct{ Items []diagnostic }
		err := c.call("textDocument/diagnostic", object{"textDocument": document(path)}, &report)
		// A server cancels a request when it has learnt something new meanwhile.
		for tries := 0; isRefusal(err) && tries < 3; tries++ {
			err = c.call("textDocument/diagnostic", object{"textDocument": document(path)}, &report)
		}
		if err != nil {
			return nil, err
		}
		all.set(path, report.Items)
	}
	return all, nil
}

// askTSServer goes past typescript-language-server, which publishes late, in parts, and not at all if nothing is wrong.
func (c *client) askTSServer() (published, error) {
	all := published{}
	for path := range c.open {
		var found []diagnostic
		for _, command := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
			var reply struct {
				Body []struct {
					Start          struct{ Line int }
					Text, Category string
				}
			}
			params := object{"command": "typescript.tsserverRequest", "arguments": []any{command, object{"file": uriOf(path)}}}
			if err := c.call("workspace/executeCommand", params, &reply); isRefusal(err) {
				return c.awaitPublished() // older versions lack the command
			} else if err != nil {
				return nil, err
			}
			for _, entry := range reply.Body {
				if d := (diagnostic{Message: entry.Text}); entry.Category == "error" {
					d.Range.Start.Line = entry.Start.Line - 1
					found = append(found, d)
				}
			}
		}
		all.set(path, found)
	}
	return all, nil
}
