package checkpoint

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/snapshot"
	"github.com/zettcode/zettcode/messages"
)

const (
	keptSince    = "you or another session changed it since"
	keptBetween  = "you or another session changed it between the agent's changes"
	keptShared   = "it changed while another session was at work too"
	keptPruned   = "its checkpoint was pruned"
	keptOccupied = "a directory with other files is in its place"
	keptNoParent = "its directory is gone"

	notePruned = "Some of these checkpoints were pruned, and their changes are not covered."
)

func (w *workspace) gapReason(s snapshot.State) string {
	switch s.Gap {
	case snapshot.Ignored:
		return "git ignores it"
	case snapshot.Private:
		return "it is private, and never copied"
	case snapshot.Nested:
		return "it is a repository of its own"
	case snapshot.Large:
		return fmt.Sprintf("it is over %d MB", w.source.MaxFile>>20)
	case snapshot.Unreadable:
		return "it could not be read"
	case snapshot.Special:
		return "it is not a regular file"
	}
	return ""
}

func (w *workspace) riskReason(c change) string {
	switch c.Risk {
	case riskLate:
		return keptSince
	case riskMovedIn:
		return "it was moved here from a place that is not covered, and may be the only copy"
	case riskInterrupted:
		reason := "it changed during or after a tool call that was cut off"
		if c.Before.HasContent() && w.store().Init() == nil {
			reason += fmt.Sprintf("; to see it as it was: git --git-dir '%s' show %s", w.store(), c.Before.ID)
		}
		return reason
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
		if s.kept != "" {
			result.Kept = append(result.Kept, messages.KeptFile{Path: name, Reason: s.kept})
		} else {
			result.Changed = append(result.Changed, messages.FileChange{Path: name, Action: action})
		}
	}
	return result
}

// notes say what a plan for records does not cover.
func (m *Manager) notes(w *workspace, records []record, p *plan) (notes []string) {
	add := func(note string) {
		if note != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	tree := m.tree
	if tree == nil && gitrepo.Top(w.root) == "" {
		add(noteNoRepository)
	} else if tree == nil {
		tree = w.newestTree()
	}
	prunedUntil := w.prunedUntil()
	for _, r := range records {
		add(r.Note)
		if len(r.Changes) > 0 && r.To <= prunedUntil {
			add(notePruned)
		}
	}
	gaps := map[snapshot.Gap]map[string]bool{snapshot.Nested: {}, snapshot.Large: {}, snapshot.Unreadable: {}}
	count := func(name string, s snapshot.State) {
		if names := gaps[s.Gap]; names != nil {
			names[name] = true
		}
	}
	for file := range tree.All() {
		count(file.Path, file.State)
	}
	for _, s := range p.steps {
		count(w.displayPath(s.path), s.want)
		count(w.displayPath(s.path), s.have)
	}
	add(noteWithPaths("Nested repositories and submodules are not covered, except for the file tools' changes", gaps[snapshot.Nested]))
	add(noteWithPaths(fmt.Sprintf("Files over %d MB are not covered", w.source.MaxFile>>20), gaps[snapshot.Large]))
	add(noteWithPaths("What cannot be read is not covered", gaps[snapshot.Unreadable]))
	return notes
}

func noteWithPaths(sentence string, set map[string]bool) string {
	const shown = 5
	names := slices.Sorted(maps.Keys(set))
	if len(names) == 0 {
		return ""
	}
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return sentence + ": " + plain.Visible(strings.Join(names, ", ")) + "."
}
