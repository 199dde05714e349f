package lsp

import (
	"encoding/json"
	"maps"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// The bounds of what is kept of a server's diagnostics.
const (
	mostFiles       = 2000
	mostDiagnostics = 1000
)

type diagnostic struct {
	Range    struct{ Start struct{ Line int } }
	Severity int
	Message  string
	Related  []related `json:"relatedInformation"`
}

type related struct{ Location struct{ URI string } }

// published has the errors of each file, by path.
type published map[string][]diagnostic

// set keeps only errors: warnings are matters of taste, or of work that is half done.
func (p published) set(path string, all []diagnostic) {
	delete(p, path)
	errors := slices.DeleteFunc(all, func(d diagnostic) bool { return d.Severity > 1 })
	if len(errors) > 0 && len(p) < mostFiles {
		p[path] = slices.Clone(errors[:min(len(errors), mostDiagnostics)])
	}
}

// inbox is what a server has said unasked.
type inbox struct {
	settings object
	// news gets a signal when diagnostics or progress arrive.
	news chan struct{}

	mu          sync.Mutex
	diagnostics published
	// awaited has the version of each document that was sent, until the server publishes for it.
	awaited map[string]int
	// working has the tokens of the work in progress.
	working map[string]bool
	// pulls means that the server has registered for textDocument/diagnostic.
	pulls bool
}

func newInbox(settings object) *inbox {
	return &inbox{settings: settings, news: make(chan struct{}, 1), diagnostics: published{}, awaited: map[string]int{}, working: map[string]bool{}}
}

// handle takes a request or a notification. It agrees to no edit and runs no command.
func (b *inbox) handle(method string, params json.RawMessage) any {
	var m struct {
		URI           string
		Version       *int
		Diagnostics   []diagnostic
		Token         json.RawMessage
		Value         struct{ Kind string }
		Items         []struct{ Section string }
		Registrations []struct{ Method string }
	}
	_ = json.Unmarshal(params, &m) // a field of another shape stays empty
	b.mu.Lock()
	defer b.mu.Unlock()
	switch method {
	case "workspace/configuration":
		answers := make([]any, len(m.Items))
		for i, item := range m.Items {
			answers[i] = b.settings[item.Section]
		}
		return answers
	case "workspace/applyEdit":
		return object{"applied": false}
	case "client/registerCapability":
		for _, registration := range m.Registrations {
			b.pulls = b.pulls || registration.Method == "textDocument/diagnostic"
		}
	case "textDocument/publishDiagnostics":
		path := pathOf(m.URI)
		if m.Version != nil && *m.Version < b.awaited[path] {
			return nil
		}
		delete(b.awaited, path)
		b.diagnostics.set(path, m.Diagnostics)
	case "$/progress":
		if m.Value.Kind == "end" {
			delete(b.working, string(m.Token))
		} else if m.Value.Kind == "begin" && len(b.working) < mostFiles {
			b.working[string(m.Token)] = true
		}
	default:
		return nil
	}
	select {
	case b.news <- struct{}{}:
	default:
	}
	return nil
}

// expect notes the version that a document is about to get, or with 0 that it is closed.
func (b *inbox) expect(path string, version int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.awaited[path] = version
	if version == 0 {
		delete(b.awaited, path)
	}
}

type inboxState struct{ awaiting, working, pulls bool }

func (b *inbox) state() inboxState {
	b.mu.Lock()
	defer b.mu.Unlock()
	return inboxState{len(b.awaited) > 0, len(b.working) > 0, b.pulls}
}

// take returns the diagnostics as they are, and awaits no more.
func (b *inbox) take() published {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.awaited)
	clear(b.working)
	return maps.Clone(b.diagnostics)
}

func uriOf(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

func pathOf(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return ""
	}
	path := parsed.Path
	if drive, rest, found := strings.Cut(path, ":"); found && runtime.GOOS == "windows" {
		path = strings.ToUpper(strings.TrimPrefix(drive, "/")) + ":" + rest
	}
	return filepath.Clean(filepath.FromSlash(path))
}
