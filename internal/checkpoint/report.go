package checkpoint

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/snapshot"
	"github.com/zettcode/zettcode/messages"
)

const (
	keptSince    = "you or another session changed it since"
	keptBetween  = "you or another session changed it between the agent's changes"
	keptShared   = "it changed while another session was at work too"
	keptPruned   = "its checkpoint was pruned"
	keptOccupied = "a directory with other files is in its place"
	keptByChoice = "you chose to keep it"
	keptNoParent = "its directory is gone"

	notePruned = "Some of these checkpoints were pruned, and their changes are not covered."
)

func (w *workspace) gapReason(s snapshot.State) string {
	switch s.Gap {
	case snapshot.Ignored:
		return "git ignores it, and it is large or lies in an ignored directory"
	case snapshot.Private:
		return "it is private, and never copied"
	case snapshot.Nested:
		return "it is a repository of its own"
	case snapshot.Large:
		return fmt.Sprintf("it is over %d MB", w.source.MaxFile>>20)
	case snapshot.Unreadable:
		return "it could not be read"
	case snapshot.Excess:
		return "it is one of too many new files"
	case snapshot.Special:
		return "it is not a regular file"
	}
	return ""
}

func riskReason(r risk) string {
	switch r {
	case riskLate:
		return keptSince
	case riskMovedIn:
		return "it was moved here from a place that is not covered, and may be the only copy"
	case riskInterrupted:
		return "it changed during or after a tool call that was cut off"
	}
	return ""
}

// result describes the plan for the user. It lists a directory only if none of its files is listed.
func (p *plan) result() messages.FileRewind {
	result := messages.FileRewind{Changed: []messages.FileChange{}}
	parents := map[string]bool{}
	for _, s := range p.steps {
		parents[filepath.Dir(string(s.path))] = true
	}
	for _, s := range p.steps {
		name, action := p.displayPath(s.path), "restore"
		if !s.want.Exists() {
			action = "delete"
		} else if !s.have.Exists() {
			action = "create"
		}
		if (s.have.Mode.IsDir() || !s.have.Exists()) && (s.want.Mode.IsDir() || !s.want.Exists()) {
			name += "/"
			if s.kept == keptOccupied || parents[string(s.path)] && action != "restore" {
				continue
			}
		}
		list(&result, name, action, *s)
	}
	if h := p.history; h != nil && (h.addsAnything() || h.kept != "" && h.gone) {
		s, action := step{kept: h.kept, byCommand: true, canForce: h.kept == keptByChoice}, "create"
		if !h.gone {
			s.have.Mode, action = fs.ModeDir, "restore"
		}
		list(&result, p.displayPath(h.dir)+"/", action, s)
	}
	return result
}

func list(result *messages.FileRewind, name, action string, s step) {
	kept := messages.KeptFile{Path: name, Reason: s.kept, CanForce: s.canForce}
	switch {
	case s.kept == "":
		result.Changed = append(result.Changed, messages.FileChange{Path: name, Action: action, ByCommand: s.byCommand})
	case s.have.Exists():
		result.Kept = append(result.Kept, kept)
	default:
		result.Missing = append(result.Missing, kept)
	}
}

// notes say what a plan for records does not cover.
func (m *Manager) notes(w *workspace, records []record, p *plan) (notes []string) {
	add := func(note string) {
		if note != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	if h := p.history; h != nil {
		for _, note := range h.notes {
			add(note)
		}
		for i := 0; h.kept == "" && i < len(h.promises); i++ {
			add(h.promises[i])
		}
	}
	prunedUntil := w.prunedUntil()
	for _, r := range records {
		add(r.Note)
		if r.Git != nil && r.Git.Created && p.history == nil && snapshot.ChangedAt(string(r.Git.Dir)) != 0 {
			add("A command made the repository in " + plain.Visible(w.displayPath(r.Git.Dir)) + ", and it stays.")
		}
		if (len(r.Changes) > 0 || r.Git != nil && len(r.Git.Lost) > 0) && r.To <= prunedUntil {
			add(notePruned)
		}
	}
	for _, note := range m.gapNotes(w, p) {
		add(note)
	}
	return notes
}

// gapNotes name what lies in the workspace and is not covered.
func (m *Manager) gapNotes(w *workspace, p *plan) (notes []string) {
	latest := m.current
	if latest.Files == nil {
		latest = w.newestSnapshot()
		defer latest.Close()
	}
	gaps := map[snapshot.Gap][]string{}
	for file := range latest.Files.Gaps() {
		gaps[file.Gap] = append(gaps[file.Gap], file.Path)
	}
	for _, s := range p.steps {
		for _, gap := range []snapshot.Gap{s.want.Gap, s.recorded.Gap} {
			if gap != 0 {
				gaps[gap] = append(gaps[gap], w.displayPath(s.path))
			}
		}
	}
	for file := range latest.Git.Gaps() {
		if file.Gap == snapshot.Excess {
			notes = append(notes, "The repository's history is not covered: its objects cannot be linked to the store, and are too large to copy.")
			break
		}
	}
	if safefile.Within(w.home, w.root) {
		notes = append(notes, "Hidden files and programs' data in the home directory are not covered, unless git tracks them or a file tool changed them.")
	}
	return append(notes,
		noteWithPaths("Nested repositories and submodules are not covered, except for the file tools' changes", gaps[snapshot.Nested]),
		noteWithPaths(fmt.Sprintf("Files over %d MB are not covered", w.source.MaxFile>>20), gaps[snapshot.Large]),
		noteWithPaths(fmt.Sprintf("Over %d MB of new files came at once, and those are not covered", m.limits.bytes>>20), gaps[snapshot.Excess]),
		noteWithPaths("What cannot be read is not covered", gaps[snapshot.Unreadable]))
}

func noteWithPaths(sentence string, paths []string) string {
	const shown = 5
	names := slices.Compact(slices.Sorted(slices.Values(paths)))
	if len(names) == 0 {
		return ""
	}
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return sentence + ": " + plain.Visible(strings.Join(names, ", ")) + "."
}
