package checkpoint

import (
	"context"
	"encoding/hex"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/snapshot"
)

// gitChange is what commands did to the repository, as far as a rewind restores it or tells of it.
type gitChange struct {
	// Dir is the repository's common directory, and Head the path from there to the workspace's HEAD.
	Dir  path `json:"dir"`
	Head path `json:"head"`
	// Created means that there was no repository before.
	Created bool        `json:"created,omitzero"`
	Refs    []refChange `json:"refs,omitzero"`
	// Lost is the object files that were removed. If the history was destroyed, it is all that was removed or replaced.
	Lost []lostFile `json:"lost,omitzero"`
	// Damaged means that something other than git rewrote an object or the index. Lost is then all that was removed or replaced.
	Damaged bool `json:"damaged,omitzero"`
	// Dropped is the entries that left the stash and Stashed those that joined it, as lines of its log, the oldest first.
	Dropped []path `json:"dropped,omitzero"`
	Stashed []path `json:"stashed,omitzero"`
	// Settings is the config files and hooks that changed.
	Settings []path `json:"settings,omitzero"`
}

// isWholesale reports whether the history was destroyed, and not only some objects were dropped.
func (g *gitChange) isWholesale() bool {
	return slices.ContainsFunc(g.Lost, func(f lostFile) bool { return f.State.Gap != snapshot.Linked })
}

// refChange has a ref's values: an object's name, "ref: " and another ref, or nothing.
type refChange struct {
	Name   path `json:"name"`
	Before path `json:"before,omitzero"`
	After  path `json:"after,omitzero"`
}

// lostFile has a path from [gitChange.Dir], with forward slashes.
type lostFile struct {
	Path  path           `json:"path"`
	State snapshot.State `json:"state"`
}

func (f lostFile) file() snapshot.File { return snapshot.File{Path: string(f.Path), State: f.State} }
func (f lostFile) isObject() bool {
	return f.State.Gap == snapshot.Linked && strings.HasPrefix(string(f.Path), "objects/")
}

// refs reads the refs of a repository at one time.
type refs struct {
	read   func(name string) string
	packed func() map[string]string
}

func newRefs(read func(name string) []byte) refs {
	text := func(name string) string { return strings.TrimSpace(string(read(name))) }
	return refs{text, sync.OnceValue(func() map[string]string {
		values := map[string]string{}
		for name, id := range gitrepo.PackedRefs(text("packed-refs")) {
			if isUserRef(name) {
				values[name] = id
			}
		}
		return values
	})}
}

func refsOnDisk(dir path) refs {
	return newRefs(func(name string) []byte { return gitrepo.ReadFile(filepath.Join(string(dir), name)) })
}

func refsIn(ctx context.Context, contents *snapshot.Reader, tree *snapshot.Tree) refs {
	return newRefs(func(name string) (data []byte) {
		if state := tree.At(name); state.HasContent() {
			data, _ = contents.Get(ctx, state.ID)
		}
		return data
	})
}

func (r refs) value(name string) string {
	if loose := r.read(name); loose != "" {
		return loose
	}
	return r.packed()[name]
}

// commit returns the object that a ref leads to, or nothing.
func (r refs) commit(name string) []byte {
	value := r.value(name)
	if target, ok := strings.CutPrefix(value, "ref: "); ok && isUserRef(target) {
		value = r.value(target)
	}
	id, _ := hex.DecodeString(value)
	return id
}

// The list of stashes is the log of one ref.
const stashRef, stashLog = "refs/stash", "logs/refs/stash"

// stashes returns the lines of the stash's log.
func (r refs) stashes() (lines []path) {
	for line := range strings.Lines(r.read(stashLog)) {
		lines = append(lines, path(strings.TrimSuffix(line, "\n")))
	}
	return lines
}

// stashID returns the commit in a line of the stash's log.
func stashID(line path) string {
	_, rest, _ := strings.Cut(string(line), " ")
	id, _, _ := strings.Cut(rest, " ")
	return id
}

// stashesBeyond returns the lines whose commits others lacks.
func stashesBeyond(lines, others []path) []path {
	return slices.DeleteFunc(slices.Clone(lines), func(line path) bool {
		return slices.ContainsFunc(others, func(other path) bool { return stashID(other) == stashID(line) })
	})
}

// isUserRef reports whether a ref holds the user's work, and is not a copy of a remote's or a tool's.
func isUserRef(name string) bool {
	return filepath.IsLocal(name) && !strings.Contains(name, "..") &&
		(name == stashRef || strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/"))
}

// gitChangeOf compares two states of a repository. It returns nil if nothing changed that a rewind cares about.
func (w *workspace) gitChangeOf(ctx context.Context, repo gitrepo.Repo, before, after *snapshot.Tree) *gitChange {
	if before == after {
		return nil
	}
	head, _ := filepath.Rel(repo.CommonDir, filepath.Join(repo.GitDir, "HEAD"))
	head = filepath.ToSlash(head)
	index := strings.TrimSuffix(head, "HEAD") + "index"
	g := &gitChange{Dir: path(repo.CommonDir), Head: path(head), Created: before == nil}
	if g.Created {
		return g
	}
	contents := w.reader()
	defer contents.Close()
	old, now := refsIn(ctx, contents, before), refsIn(ctx, contents, after)
	names := map[string]bool{}
	var replaced []lostFile
	for _, c := range snapshot.Compare("", before, after, 0) {
		file := lostFile{path(c.Path), c.Before}
		switch {
		case c.Path == "packed-refs":
			for name := range old.packed() {
				names[name] = true
			}
		case c.Path == stashLog:
			was, is := old.stashes(), now.stashes()
			g.Dropped, g.Stashed = stashesBeyond(was, is), stashesBeyond(is, was)
		case c.Path == head || isUserRef(c.Path):
			names[c.Path] = true
		case c.Path == "config" || strings.HasPrefix(c.Path, "hooks/"):
			g.Settings = append(g.Settings, file.Path)
		case (file.isObject() || c.Path == index) && !c.After.Exists():
			g.Lost = append(g.Lost, file)
		case file.isObject():
			// Git itself rewrites the notes that lie beside a pack.
			isNote := strings.HasSuffix(c.Path, ".mtimes") || strings.HasSuffix(c.Path, ".promisor")
			g.Damaged = g.Damaged || !isNote && c.Before.ID == snapshot.ID{}
		case c.Path == index && c.Before.Exists():
			g.Damaged = g.Damaged || gitrepo.IndexIsDamaged(filepath.Join(repo.CommonDir, index), repo.IDSize())
		}
		if c.Before.Exists() {
			replaced = append(replaced, file)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if was, is := old.value(name), now.value(name); was != is {
			g.Refs = append(g.Refs, refChange{path(name), path(was), path(is)})
		}
	}
	objects := gitrepo.Objects{Dirs: []string{filepath.Join(repo.CommonDir, "objects")}}
	defer objects.Close()
	lostHead := func() bool {
		commit := old.commit(head)
		return len(commit) == repo.IDSize() && !objects.Has(commit)
	}
	if !after.At(head).Exists() || !after.At("objects").Exists() || !after.At("refs").Exists() || len(g.Lost) > 0 && lostHead() {
		g.Lost, g.Settings, g.Damaged = replaced, nil, false
	} else if g.Damaged {
		// Its refs may be garbage now.
		return &gitChange{Dir: g.Dir, Head: g.Head, Damaged: true, Lost: replaced}
	}
	if len(g.Lost)+len(g.Refs)+len(g.Dropped)+len(g.Settings) == 0 {
		return nil
	}
	return g
}

// holdsLostObject reports whether an object file in a mirror has an object that a repository lacks. For a pack, its index tells.
func holdsLostObject(file string, repository *gitrepo.Objects, idSize int) (lost bool) {
	dir, name := filepath.Split(file)
	if filepath.Base(dir) == "pack" {
		_ = gitrepo.PackIDs(strings.TrimSuffix(file, filepath.Ext(file)), idSize, func(id []byte) { lost = lost || !repository.Has(id) })
		return lost
	}
	id, _ := hex.DecodeString(filepath.Base(dir) + name)
	return len(id) == idSize && !repository.Has(id)
}
