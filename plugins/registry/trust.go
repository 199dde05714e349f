package registry

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
)

// The kinds of items.
const (
	KindServer = "MCP server"
	KindPlugin = "plugin"
)

// Item is something of the workspace's own that runs only once the user has trusted it.
type Item struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Source is the file that defines it.
	Source string `json:"source"`
	// Runs says exactly what would run, and with what. Each entry is one line, harmless on a terminal.
	Runs []string `json:"runs"`
}

// record is what the user has trusted in one workspace.
type record struct {
	Workspace string   `json:"workspace"`
	Digests   []string `json:"digests"`
}

// admit takes a find. One from the workspace waits for trust, or with [Options.Trust] goes without the model keys.
func (r *Registry) admit(f *find, path string) {
	switch {
	case !f.dir.InWorkspace():
	case r.options.Trust:
		f.servers = slices.Clone(f.servers)
		for i, server := range f.servers {
			f.servers[i] = server.Keyless()
		}
	default:
		item, err := r.describe(f, path)
		if err != nil {
			r.fail(fmt.Errorf("%s %s: %w", item.Kind, item.Name, err))
			return
		}
		f.digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", item)))
		oneLine := func(text string) string {
			return strings.ReplaceAll(plain.Visible(r.host.Secrets.Clean(text)), "\n", " ⏎ ")
		}
		item.Name, item.Source = oneLine(item.Name), oneLine(item.Source)
		for i, line := range item.Runs {
			item.Runs[i] = oneLine(line)
		}
		f.item = &item
	}
	r.finds = append(r.finds, f)
}

func (r *Registry) describe(f *find, path string) (Item, error) {
	if f.folder == nil {
		return Item{KindServer, f.servers[0].Name, path, f.servers[0].Describe(r.host)}, nil
	}
	fingerprint, err := f.folder.Seal()
	return Item{KindPlugin, f.folder.Name(), path, append(f.folder.Describe(r.host), "from "+fingerprint)}, err
}

// recordPath gives each workspace a file of its own, so that clients in different ones need no lock.
func (r *Registry) recordPath() (string, error) {
	sum := sha256.Sum256([]byte(r.host.Config.Workspace))
	return config.ExpandPath(fmt.Sprintf("%s/trust/%x.json", config.Home, sum[:16]))
}

// recall returns the workspace's record. One that is missing or damaged trusts nothing.
func (r *Registry) recall() (saved record) {
	if path, err := r.recordPath(); err == nil {
		data, _ := os.ReadFile(path)
		_ = json.Unmarshal(data, &saved)
	}
	return saved
}

func (r *Registry) recallTrust() {
	if !slices.ContainsFunc(r.finds, func(f *find) bool { return f.item != nil }) {
		return
	}
	saved := r.recall()
	for _, f := range r.finds {
		if slices.Contains(saved.Digests, f.digest) {
			f.item = nil
		}
	}
}

func (r *Registry) announce() {
	var names []string
	for _, item := range r.current.Load().waiting {
		names = append(names, item.Kind+" "+item.Name)
	}
	if len(names) > 0 {
		r.host.Notify("This workspace has extensions that stay off until you trust them: " + plain.Line(plain.List(names), 200) +
			". Review them with /trust, or pass --trust.")
	}
}

// Untrusted returns what waits for the user's trust.
func (r *Registry) Untrusted(ctx context.Context) []Item {
	current, _ := r.wait(ctx)
	return slices.Clone(current.waiting)
}

// Trust remembers exactly what Untrusted returned, and starts it. A change to any of it needs trust again.
func (r *Registry) Trust(ctx context.Context) error {
	if _, err := r.wait(ctx); err != nil {
		return err
	}
	r.loading.Lock()
	defer r.loading.Unlock()
	if err := r.host.Context.Err(); err != nil || len(r.current.Load().waiting) == 0 {
		return err
	}
	saved := record{r.host.Config.Workspace, r.recall().Digests}
	for _, f := range r.finds {
		if f.item == nil {
			continue
		}
		if f.folder != nil {
			if err := f.folder.Verify(); err != nil {
				return err
			}
		}
		saved.Digests = append(saved.Digests, f.digest)
	}
	if err := r.save(saved); err != nil {
		return fmt.Errorf("the trust could not be saved, so nothing is started: %w", err)
	}
	for _, f := range r.finds {
		f.item = nil
	}
	r.load()
	return nil
}

func (r *Registry) save(saved record) error {
	path, err := r.recordPath()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	data, _ := json.MarshalIndent(saved, "", "  ") // it is only text
	return safefile.Write(path, append(data, '\n'), 0o600)
}
