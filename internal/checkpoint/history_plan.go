package checkpoint

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/snapshot"
)

// historyPlan brings back what a repository has lost. It only adds: it moves no ref and replaces no file, and tells the user how to.
type historyPlan struct {
	*workspace
	dir, head path
	// gone means that there is no repository now.
	gone  bool
	files []lostFile
	// first has each ref's value before the records, and last the latest one that it had before a change.
	first, last map[string]string
	// deleted is the refs to make again.
	deleted []string
	notes   []string
	// kept is why the repository is left alone, if it is.
	kept string
}

// newHistoryPlan returns nil if the records did nothing to a repository that was there before them.
func newHistoryPlan(w *workspace, records []record) *historyPlan {
	h := &historyPlan{workspace: w, first: map[string]string{}, last: map[string]string{}}
	lost, prunedUntil := map[path]lostFile{}, w.prunedUntil()
	for _, r := range records {
		if r.Git != nil && r.Git.Created {
			break
		} else if r.Git == nil || h.dir != "" && h.dir != r.Git.Dir {
			continue
		}
		h.dir, h.head = r.Git.Dir, r.Git.Head
		if r.To <= prunedUntil && len(r.Git.Lost) > 0 {
			h.kept = keptPruned
		}
		for _, file := range r.Git.Lost {
			if _, ok := lost[file.Path]; !ok {
				lost[file.Path] = file
			}
		}
		for _, ref := range r.Git.Refs {
			if _, ok := h.first[string(ref.Name)]; !ok {
				h.first[string(ref.Name)] = string(ref.Before)
			}
			if ref.Before != "" {
				h.last[string(ref.Name)] = string(ref.Before)
			}
		}
	}
	if h.dir == "" {
		return nil
	}
	h.gone = !h.exists("HEAD")
	h.planFiles(lost)
	h.planRefs()
	return h
}

func (h *historyPlan) at(name path) string { return filepath.Join(string(h.dir), string(name)) }

func (h *historyPlan) exists(name path) bool { return snapshot.ChangedAt(h.at(name)) != 0 }

func (h *historyPlan) addsAnything() bool { return len(h.files)+len(h.deleted) > 0 }

const oldConfig = "config.before-rewind"

func (h *historyPlan) planFiles(lost map[path]lostFile) {
	objects := gitrepo.Objects{Dirs: []string{h.at("objects")}}
	defer objects.Close()
	idSize := gitrepo.Repo{CommonDir: string(h.dir)}.IDSize()
	var uncovered []string
	for _, name := range slices.Sorted(maps.Keys(lost)) {
		file := lost[name]
		holdsRefs := name == "packed-refs" || strings.HasPrefix(string(name), "refs/") || strings.HasPrefix(string(name), "reftable")
		switch {
		case name == "config" && h.exists(name) && !h.exists(oldConfig):
			h.files = append(h.files, lostFile{oldConfig, file.State})
			h.notes = append(h.notes, "The repository was made anew. Its old settings are put in "+h.displayPath(path(h.at(oldConfig)))+".")
		case h.exists(name), holdsRefs && !h.gone: // old refs could hide newer ones, so those are made one by one
		case file.State.Gap == snapshot.Excess:
			h.kept = "its objects could not be linked, and were too large to copy"
		case file.State.Gap != 0 && file.State.Gap != snapshot.Linked:
			if name == "modules" || name == "lfs" || file.State.Gap != snapshot.Ignored {
				uncovered = append(uncovered, h.displayPath(path(h.at(name))))
			}
		case !file.isObject() || h.gone || holdsLostObject(h.mirrorOf(string(h.dir)).Path(file.file()), &objects, idSize):
			h.files = append(h.files, file)
		}
	}
	// Git removes its empty directories of objects itself.
	if !slices.ContainsFunc(h.files, func(f lostFile) bool { return !f.State.Mode.IsDir() || f.Path == "objects" }) {
		h.files = nil
	}
	h.notes = append(h.notes, noteWithPaths("These parts of the repository are not covered", uncovered))
}

// planRefs finds the refs that were deleted, and says how to take back those that moved.
func (h *historyPlan) planRefs() {
	disk, head := refsOnDisk(h.dir), string(h.head)
	now := func(name string) string {
		if value := disk.value(name); value != "" {
			return value
		}
		return h.last[name]
	}
	current := now(head)
	if was := h.first[head]; was != "" && was != current {
		command := "git update-ref --no-deref HEAD " + shellWord(was)
		if branch, ok := strings.CutPrefix(was, "ref: "); ok {
			command = "git symbolic-ref HEAD " + shellWord(branch)
		}
		h.notes = append(h.notes, fmt.Sprintf("HEAD is at %s, and was at %s. To go back and keep the files as they are: %s && git reset", refName(current), refName(was), command))
		current = was
	}
	for _, name := range slices.Sorted(maps.Keys(h.first)) {
		was, is, isCurrent := h.first[name], now(name), current == "ref: "+name
		if !isUserRef(name) || was == "" && !isCurrent {
			continue
		}
		if disk.value(name) == "" && was != "" && !h.gone {
			h.deleted = append(h.deleted, name)
			h.notes = append(h.notes, fmt.Sprintf("%s was deleted, and comes back at %s.", refName(name), refName(is)))
		}
		switch {
		case was == is:
		case was == "":
			h.notes = append(h.notes, fmt.Sprintf("HEAD is at %s, and there was no commit. To go back and keep the files as they are: git update-ref -d HEAD", refName(is)))
		case name == "refs/stash":
			h.notes = append(h.notes, "The stash has changed. To get its old top entry back: git stash store "+shellWord(was))
		case isCurrent:
			h.notes = append(h.notes, fmt.Sprintf("HEAD (%s) is at %s, and was at %s. To go back and keep the files as they are: git reset %s", refName(name), refName(is), refName(was), shellWord(was)))
		default:
			h.notes = append(h.notes, fmt.Sprintf("%s is at %s, and was at %s. To go back: git update-ref %s %s", refName(name), refName(is), refName(was), shellWord(name), shellWord(was)))
		}
	}
}

// refName returns a ref, or its value, as people say it.
func refName(value string) string {
	name := strings.TrimPrefix(value, "ref: ")
	if !strings.HasPrefix(name, "refs/") {
		name = name[:min(len(name), 10)]
	}
	return plain.Visible(strings.TrimPrefix(strings.TrimPrefix(name, "refs/heads/"), "refs/"))
}

// shellWord quotes text from the repository for a command that the user may paste.
func shellWord(text string) string {
	word, _ := syntax.Quote(strings.TrimLeft(text, "-"), syntax.LangBash)
	return word
}

// apply goes on after a failure, since each file is worth having.
func (h *historyPlan) apply(ctx context.Context, contents *snapshot.Reader) {
	var failure error
	note := func(err error) {
		if failure == nil {
			failure = err
		}
	}
	for _, file := range h.files {
		note(h.restore(ctx, contents, file))
	}
	for _, name := range h.deleted {
		id := h.last[name]
		note(h.create(path(name), 0o644, []byte(id+"\n")))
		if log := path("logs/" + name); name == "refs/stash" && !h.exists(log) {
			// The list of stashes is this ref's log.
			note(h.create(log, 0o644, fmt.Appendf(nil, "%s %s zettcode <zettcode@localhost> 1 +0000\tbrought back by a rewind\n", strings.Repeat("0", len(id)), id)))
		}
	}
	if failure != nil {
		h.kept = "not all of it could be put back: " + failure.Error()
	}
}

func (h *historyPlan) restore(ctx context.Context, contents *snapshot.Reader, file lostFile) error {
	if file.State.Mode.IsDir() {
		return h.makeDirs(h.at(file.Path))
	}
	if file.State.Gap == snapshot.Linked {
		if err := h.makeDirs(filepath.Dir(h.at(file.Path))); err != nil {
			return err
		}
		return h.mirrorOf(string(h.dir)).Restore(file.file(), string(h.dir))
	}
	data, err := contents.Get(ctx, file.State.ID)
	if err != nil {
		return err
	}
	return h.create(file.Path, file.State.Mode, data)
}

func (h *historyPlan) create(name path, mode fs.FileMode, data []byte) error {
	if err := h.makeDirs(filepath.Dir(h.at(name))); err != nil {
		return err
	}
	return h.source.Replace(h.at(name), snapshot.State{}, snapshot.Content(mode, data), data)
}

// makeDirs is [os.MkdirAll] that follows no symlink.
func (h *historyPlan) makeDirs(dir string) error {
	if state, _ := h.source.Look(dir); state.Mode.IsDir() {
		return nil
	} else if state.Exists() || dir == filepath.Dir(dir) {
		return &fs.PathError{Op: "mkdir", Path: dir, Err: os.ErrExist}
	}
	err := h.makeDirs(filepath.Dir(dir))
	if err == nil {
		err = h.source.Replace(dir, snapshot.State{}, snapshot.State{Mode: fs.ModeDir | 0o755}, nil)
	}
	return err
}
