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
	"time"

	"github.com/zettcode/zettcode/internal/bash"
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
	// stashes is the entries that left the stash. After planning it is those of the list to make again.
	stashes []path
	// spares is copies of the files that were damaged, which go into the directory spareDir.
	spares   []lostFile
	spareDir path
	// notes are true in any case, and promises only if the plan is carried out.
	notes, promises []string
	// kept is why the repository is left alone, if it is.
	kept string
}

// newHistoryPlan returns nil if the records did nothing to a repository that was there before them.
func newHistoryPlan(w *workspace, records []record) *historyPlan {
	h := &historyPlan{workspace: w, first: map[string]string{}, last: map[string]string{}}
	lost, prunedUntil := map[path]lostFile{}, w.prunedUntil()
	var (
		settings []string
		stashed  []path
	)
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
		if r.Git.Damaged {
			h.planSpares(r)
			continue
		}
		for _, file := range r.Git.Lost {
			// Pruning frees what `git gc` dropped if all of its objects are in other files.
			isSuperseded := !r.Git.isWholesale() && snapshot.ChangedAt(h.mirrorOf(string(h.dir)).Path(file.file())) == 0
			if _, ok := lost[file.Path]; !ok && !isSuperseded {
				lost[file.Path] = file
			}
		}
		// What the records stashed themselves is not missed.
		h.stashes = append(stashesBeyond(r.Git.Dropped, slices.Concat(stashed, h.stashes)), h.stashes...)
		stashed = append(stashed, r.Git.Stashed...)
		for _, name := range r.Git.Settings {
			settings = append(settings, h.displayPath(path(h.at(name))))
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
	h.planStashes()
	h.notes = append(h.notes, noteWithPaths("Git's settings and hooks are not put back, and these have changed", settings))
	return h
}

func (h *historyPlan) at(name path) string { return filepath.Join(string(h.dir), string(name)) }

func (h *historyPlan) exists(name path) bool { return snapshot.ChangedAt(h.at(name)) != 0 }

func (h *historyPlan) addsAnything() bool { return len(h.files)+len(h.deleted)+len(h.spares) > 0 }

const oldConfig = "config.before-rewind"

func (h *historyPlan) planFiles(lost map[path]lostFile) {
	objects := gitrepo.Objects{Dirs: []string{h.at("objects")}}
	defer objects.Close()
	idSize := gitrepo.Repo{CommonDir: string(h.dir)}.IDSize()
	var uncovered []string
	for _, name := range slices.Sorted(maps.Keys(lost)) {
		file := lost[name]
		holdsRefs := name == "packed-refs" || name == stashLog || strings.HasPrefix(string(name), "refs/") || strings.HasPrefix(string(name), "reftable")
		switch {
		case name == "config" && h.exists(name) && !h.exists(oldConfig):
			h.files = append(h.files, lostFile{oldConfig, file.State})
			h.promises = append(h.promises, "The repository was made anew. Its old settings are put in "+h.displayPath(path(h.at(oldConfig)))+".")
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
	if !slices.ContainsFunc(h.files, func(f lostFile) bool { return !f.State.Mode.IsDir() || f.Path == "objects" || f.Path == "refs" }) {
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
		if !isUserRef(name) || name == stashRef || was == "" && !isCurrent {
			continue
		}
		if disk.value(name) == "" && was != "" && !h.gone {
			h.deleted = append(h.deleted, name)
			h.promises = append(h.promises, fmt.Sprintf("%s was deleted, and comes back at %s.", refName(name), refName(is)))
		}
		switch {
		case was == is:
		case was == "":
			h.notes = append(h.notes, fmt.Sprintf("HEAD is at %s, and there was no commit. To go back and keep the files as they are: git update-ref -d HEAD", refName(is)))
		case isCurrent:
			h.notes = append(h.notes, fmt.Sprintf("HEAD (%s) is at %s, and was at %s. To go back and keep the files as they are: git reset %s", refName(name), refName(is), refName(was), shellWord(was)))
		default:
			h.notes = append(h.notes, fmt.Sprintf("%s is at %s, and was at %s. To go back: git update-ref %s %s", refName(name), refName(is), refName(was), shellWord(name), shellWord(was)))
		}
	}
}

// planStashes makes the list of stashes again if it is gone, and otherwise says how to get the lost entries back.
func (h *historyPlan) planStashes() {
	disk := refsOnDisk(h.dir)
	lost := stashesBeyond(h.stashes, disk.stashes())
	h.stashes = nil
	switch {
	case len(lost) == 0, slices.ContainsFunc(h.files, func(f lostFile) bool { return f.Path == stashLog }): // it comes back with the repository
	case disk.value(stashRef) == "" && !h.exists(stashLog):
		h.stashes, h.last[stashRef] = lost, stashID(lost[len(lost)-1])
		h.deleted = append(h.deleted, stashRef)
		h.promises = append(h.promises, "The stash was emptied, and its entries come back.")
	default:
		var commands []string
		for _, line := range lost {
			commands = append(commands, "git stash store "+shellWord(stashID(line)))
		}
		h.notes = append(h.notes, "Entries have left the stash. To get them back: "+strings.Join(commands, " && "))
	}
}

// planSpares puts the files that the first damaging record replaced beside the damaged ones.
func (h *historyPlan) planSpares(r record) {
	if h.spareDir != "" {
		return
	}
	h.spareDir = path(h.at(path("before-rewind-" + time.Unix(0, r.To).UTC().Format("20060102-150405"))))
	for _, file := range r.Git.Lost {
		isCovered := file.State.Gap == 0 || file.State.Gap == snapshot.Linked
		if isCovered && snapshot.ChangedAt(filepath.Join(string(h.spareDir), string(file.Path))) == 0 {
			h.spares = append(h.spares, file)
		}
	}
	h.notes = append(h.notes, "A command rewrote git's own files, so the repository may be damaged.")
	// The commit graph is a cache, of which there is no copy. Git makes it anew, but fails on a damaged one.
	h.promises = append(h.promises, fmt.Sprintf("To put git's files back as they were before that: cp -Rfp %s %s && rm -f %s %s",
		shellWord(string(h.spareDir)+"/."), shellWord(string(h.dir)),
		shellWord(h.at("objects/info/commit-graph")), shellWord(h.at("objects/info/commit-graphs/commit-graph-chain"))))
}

// refName returns a ref, or its value, as people say it.
func refName(value string) string {
	name := strings.TrimPrefix(value, "ref: ")
	if !strings.HasPrefix(name, "refs/") {
		name = name[:min(len(name), 10)]
	}
	return plain.Visible(strings.TrimPrefix(strings.TrimPrefix(name, "refs/heads/"), "refs/"))
}

// shellWord quotes text from the repository for a command that the user may paste. It cannot pass for an option or a line of its own.
func shellWord(text string) string {
	return bash.Quote(strings.ReplaceAll(plain.Visible(strings.TrimLeft(text, "-")), "\n", " "))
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
		note(h.restore(ctx, contents, file, h.dir))
	}
	for _, file := range h.spares {
		note(h.restore(ctx, contents, file, h.spareDir))
	}
	for _, name := range h.deleted {
		note(h.create(h.at(path(name)), 0o644, []byte(h.last[name]+"\n")))
	}
	if len(h.stashes) > 0 {
		var log []byte
		for _, line := range h.stashes {
			log = fmt.Appendln(log, line)
		}
		note(h.create(h.at(stashLog), 0o644, log))
	}
	if failure != nil {
		h.kept = "not all of it could be put back: " + failure.Error()
	}
}

func (h *historyPlan) restore(ctx context.Context, contents *snapshot.Reader, file lostFile, dir path) error {
	to := filepath.Join(string(dir), string(file.Path))
	if file.State.Mode.IsDir() {
		return h.makeDirs(to)
	}
	if file.State.Gap == snapshot.Linked {
		if err := h.makeDirs(filepath.Dir(to)); err != nil {
			return err
		}
		return h.mirrorOf(string(h.dir)).Restore(file.file(), string(dir))
	}
	data, err := contents.Get(ctx, file.State.ID)
	if err != nil {
		return err
	}
	return h.create(to, file.State.Mode, data)
}

func (h *historyPlan) create(name string, mode fs.FileMode, data []byte) error {
	if err := h.makeDirs(filepath.Dir(name)); err != nil {
		return err
	}
	return h.source.Replace(name, snapshot.State{}, snapshot.Content(mode, data), data)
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
