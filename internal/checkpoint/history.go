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
		for line := range strings.Lines(text("packed-refs")) {
			if id, name, _ := strings.Cut(strings.TrimSpace(line), " "); isUserRef(name) {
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

// isUserRef reports whether a ref holds the user's work, and is not a copy of a remote's or a tool's.
func isUserRef(name string) bool {
	return filepath.IsLocal(name) && !strings.Contains(name, "..") &&
		(name == "refs/stash" || strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/"))
}

// gitChangeOf compares two states of a repository. It returns nil if nothing changed that a rewind cares about.
func (w *workspace) gitChangeOf(ctx context.Context, repo gitrepo.Repo, before, after *snapshot.Tree) *gitChange {
	if before == after {
		return nil
	}
	head, _ := filepath.Rel(repo.CommonDir, filepath.Join(repo.GitDir, "HEAD"))
	head = filepath.ToSlash(head)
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
		if c.Path == "packed-refs" {
			for name := range old.packed() {
				names[name] = true
			}
		} else if c.Path == head || isUserRef(c.Path) {
			names[c.Path] = true
		}
		if file := (lostFile{path(c.Path), c.Before}); file.isObject() && !c.After.Exists() {
			g.Lost = append(g.Lost, file)
		}
		if c.Before.Exists() {
			replaced = append(replaced, lostFile{path(c.Path), c.Before})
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
	if !after.At(head).Exists() || !after.At("objects").Exists() || len(g.Lost) > 0 && lostHead() {
		g.Lost = replaced
	}
	if len(g.Lost)+len(g.Refs) == 0 {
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
