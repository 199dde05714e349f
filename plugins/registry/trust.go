package registry

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/plugins"
)

// The kinds of items.
const (
	KindServer = "MCP server"
	KindPlugin = "plugin"
	// KindPrompt is a command or a skill with inline commands.
	KindPrompt = "prompt"
	// KindAgent is a kind of subagent that chooses its model.
	KindAgent = "agent"
	// KindSettings is what a settings file allows or runs, and KindHooks its hooks.
	KindSettings = "settings"
	KindHooks    = "hooks"
	// KindLanguageServer needs trust only where there is no sandbox for it.
	KindLanguageServer = "language server"
)

// Item is something that runs code or widens rights, and counts only once the user has trusted it.
type Item struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Source is the file that defines it.
	Source string `json:"source"`
	// Runs says exactly what would run, and with what. Each entry is one line, safe to print on a terminal.
	Runs []string `json:"runs"`
	// InHome means that another agent keeps it in the home directory. Trust in it holds in every workspace.
	InHome bool `json:"in_home,omitempty"`
}

// digest is stored, so neither this format nor an item's words may change.
func (i Item) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "{%q %q %q %q}", i.Kind, i.Name, i.Source, i.Runs)))
}

// digestIn gives an item of a worktree the digest that it has in the checkout which that was made from.
func (i Item) digestIn(settings *config.Config) string {
	if settings.Origin == "" {
		return i.digest()
	}
	moved := strings.NewReplacer(gitrepo.ProjectRoot(settings.Workspace), gitrepo.ProjectRoot(settings.Origin))
	i.Source, i.Runs = moved.Replace(i.Source), slices.Clone(i.Runs)
	for n, line := range i.Runs {
		i.Runs[n] = moved.Replace(line)
	}
	return i.digest()
}

// ownPlace is the directory whose trust file covers the workspace. A worktree uses that of its origin.
func ownPlace(settings *config.Config) string { return cmp.Or(settings.Origin, settings.Workspace) }

// trustGate holds a workspace's extensions back until the user has trusted them. The user's own always pass.
type trustGate struct {
	host     *plugins.Host
	trustAll bool
	entries  []trustEntry
}

type trustEntry struct {
	// extension is empty for an item that was requested.
	extension
	trusted bool
	// place is the directory whose trust file has it.
	place string
	// item is what the user reviews, and digest stands for it in the trust file.
	item   Item
	digest string
}

func (e trustEntry) shown() Item {
	item := e.item
	item.InHome = e.place == everywhere
	return item
}

// newTrustGate trusts what the workspace's trust file lists. With trustAll it trusts everything, but gives no model key
// to what the user has not seen, and sends no other secret to its address.
func newTrustGate(host *plugins.Host, found []extension, trustAll bool) (g *trustGate, problems []error) {
	g = &trustGate{host: host, trustAll: trustAll}
	var saved []string
	if slices.ContainsFunc(found, func(e extension) bool { return e.dir.InWorkspace() }) {
		saved = readTrustFile(ownPlace(&host.Config)).Digests
	}
	for _, e := range found {
		entry := trustEntry{extension: e, trusted: true, place: ownPlace(&host.Config)}
		switch {
		case !e.dir.InWorkspace():
			if e.folder != nil && e.folder.Foreign && !trustAll {
				entry = g.installed(e)
			}
		case trustAll && !g.hasSeen(e, saved):
			entry.servers = slices.Clone(e.servers)
			for i, server := range e.servers {
				entry.servers[i] = server.Keyless()
			}
		default:
			item, err := g.describe(e)
			if err != nil {
				problems = append(problems, fmt.Errorf("%s %s: %w", item.Kind, item.Name, err))
				continue
			}
			entry.digest = item.digestIn(&host.Config)
			// Warnings depend on the environment, so the digest leaves them out.
			for _, server := range e.servers {
				item.Runs = append(item.Runs, server.Warnings(host)...)
			}
			entry.item, entry.trusted = g.printable(item), slices.Contains(saved, entry.digest)
		}
		g.entries = append(g.entries, entry)
	}
	return g, problems
}

// installed holds back another agent's plugin in the home directory, if it runs anything. It is the user's own, so it is not pinned.
func (g *trustGate) installed(e extension) trustEntry {
	item := Item{Kind: KindPlugin, Name: e.folder.Name(), Source: e.path, Runs: e.folder.Describe(g.host)}
	place := everywhere
	if e.folder.EnabledByProject {
		place = ownPlace(&g.host.Config)
	}
	trusted := len(item.Runs) == 0 || slices.Contains(readTrustFile(place).Digests, item.digest())
	return trustEntry{extension: e, trusted: trusted, place: place, item: g.printable(item), digest: item.digest()}
}

func (g *trustGate) hasSeen(e extension, saved []string) bool {
	if len(saved) == 0 || len(e.servers) == 0 {
		return false
	}
	item, err := g.describe(e)
	return err == nil && slices.Contains(saved, item.digestIn(&g.host.Config))
}

// request reports whether an item that is no extension is trusted in this workspace. From then on it is one of those to review.
func (g *trustGate) request(item Item) bool { return g.requestIn(ownPlace(&g.host.Config), item) }

// requestIn is [trustGate.request] with the trust of another place. That of [everywhere] is given once for all workspaces.
func (g *trustGate) requestIn(place string, item Item) bool {
	digest := item.digestIn(&g.host.Config)
	if i := slices.IndexFunc(g.entries, func(e trustEntry) bool { return e.digest == digest }); i >= 0 {
		return g.entries[i].trusted
	}
	if g.trustAll || slices.Contains(readTrustFile(place).Digests, digest) {
		return true
	}
	g.entries = append(g.entries, trustEntry{item: g.printable(item), digest: digest, place: place})
	return false
}

// describe also pins a folder to the files that it describes.
func (g *trustGate) describe(e extension) (Item, error) {
	if e.folder == nil {
		return Item{Kind: KindServer, Name: e.servers[0].Name, Source: e.path, Runs: e.servers[0].Describe(g.host)}, nil
	}
	fingerprint, err := e.folder.Pin()
	return Item{Kind: KindPlugin, Name: e.folder.Name(), Source: e.path, Runs: append(e.folder.Describe(g.host), "from "+fingerprint)}, err
}

func (g *trustGate) printable(item Item) Item {
	oneLine := func(text string) string {
		return strings.ReplaceAll(plain.Visible(g.host.Secrets.Clean(text)), "\n", " ⏎ ")
	}
	shown := Item{Kind: item.Kind, Name: oneLine(item.Name), Source: oneLine(item.Source)}
	for _, line := range item.Runs {
		shown.Runs = append(shown.Runs, oneLine(line))
	}
	return shown
}

// split returns the extensions that may run, and the items of those that may not.
func (g *trustGate) split() (trusted []extension, untrusted []Item) {
	for _, entry := range g.entries {
		if !entry.trusted {
			untrusted = append(untrusted, entry.shown())
		} else if entry.path != "" {
			trusted = append(trusted, entry.extension)
		}
	}
	return trusted, untrusted
}

// toOffer returns what waits for trust, less what is in the home directory and has been offered before.
func (g *trustGate) toOffer() (entries []trustEntry) {
	offered := sync.OnceValue(func() []string { return readTrustFile(everywhere).Offered })
	for _, entry := range g.entries {
		if !entry.trusted && (entry.place != everywhere || !slices.Contains(offered(), entry.digest)) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// offer is [trustGate.toOffer], and remembers that.
func (g *trustGate) offer() (items []Item, err error) {
	var offered []string
	for _, entry := range g.toOffer() {
		items = append(items, entry.shown())
		if entry.place == everywhere {
			offered = append(offered, entry.digest)
		}
	}
	if len(offered) == 0 {
		return items, nil
	}
	file := readTrustFile(everywhere)
	file.Offered = append(file.Offered, offered...)
	return items, file.write()
}

// grant trusts the items as they were described, and saves that. It trusts none if one has changed since.
func (g *trustGate) grant(items []Item) error {
	granted := map[string][]string{}
	shown := map[string]bool{}
	for _, item := range items {
		shown[item.digest()] = true
	}
	for _, entry := range g.entries {
		if entry.trusted || !shown[entry.item.digest()] {
			continue
		}
		if entry.folder != nil {
			if err := entry.folder.Verify(); err != nil {
				return err
			}
		}
		granted[entry.place] = append(granted[entry.place], entry.digest)
	}
	for place, digests := range granted {
		file := readTrustFile(place)
		file.Digests = append(file.Digests, digests...)
		if err := file.write(); err != nil {
			return fmt.Errorf("the trust could not be saved, so nothing is started: %w", err)
		}
	}
	for i, entry := range g.entries {
		g.entries[i].trusted = entry.trusted || slices.Contains(granted[entry.place], entry.digest)
	}
	return nil
}

// everywhere names the trust file for other agents' files in the home directory, which holds in every workspace.
const everywhere = "~"

// trustFile is what the user has trusted in one workspace. Each has its own, so clients in different ones need no lock.
type trustFile struct {
	Workspace string   `json:"workspace"`
	Digests   []string `json:"digests"`
	// Offered has the digests of [everywhere] that the user has been shown unasked.
	Offered []string `json:"offered,omitempty"`
}

func trustPath(workspace string) (string, error) {
	sum := sha256.Sum256([]byte(workspace))
	return config.ExpandPath(fmt.Sprintf("%s/trust/%x.json", config.Home, sum[:16]))
}

// readTrustFile trusts nothing if the file is missing or damaged.
func readTrustFile(workspace string) (file trustFile) {
	if path, err := trustPath(workspace); err == nil {
		data, _ := os.ReadFile(path)
		_ = json.Unmarshal(data, &file)
	}
	file.Workspace = workspace
	return file
}

func (f trustFile) write() error {
	path, err := trustPath(f.Workspace)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	data, _ := json.MarshalIndent(f, "", "  ") // it is only text
	return safefile.Write(path, append(data, '\n'), 0o600)
}
