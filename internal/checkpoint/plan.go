package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/snapshot"
)

// step changes one path from have, its last recorded state, back to want.
type step struct {
	path       path
	have, want snapshot.State
	owner      *snapshot.Owner
	// recorded stays the last recorded state when have becomes what is on the disk.
	recorded snapshot.State
	// byCommand means that it changed while a command ran, and was not only written by file tools.
	byCommand bool
	// kept is why the path is left alone, if it is. canForce means that the user can overrule that.
	kept     string
	canForce bool
	// failed means that it is kept because it could not be carried out.
	failed bool
}

// plan is the steps that undo a series of records.
type plan struct {
	*workspace
	// steps are in the order of their paths, so a directory comes before its content.
	steps    []*step
	byPath   map[path]*step
	contents *snapshot.Reader
	choice   Choice
	// history is nil if the repository has not changed.
	history *historyPlan
}

func newPlan(w *workspace, records []record, choice Choice) *plan {
	p := &plan{workspace: w, byPath: map[path]*step{}, contents: w.reader(), choice: choice.under(w.root), history: newHistoryPlan(w, records)}
	if h := p.history; h != nil && h.kept == "" && chosen(p.choice.Keep, h.dir) {
		h.kept = keptByChoice
	}
	prunedUntil, others := w.prunedUntil(), w.concurrentChanges(records)
	known := map[snapshot.ID]bool{}
	for _, r := range records {
		for _, c := range r.Changes {
			s := p.byPath[c.Path]
			if s == nil {
				s = &step{path: c.Path, have: c.Before, want: c.Before, owner: c.Owner}
				p.byPath[c.Path] = s
			}
			// A backup that was moved back is not the only copy.
			if c.Risk == riskMovedIn && known[c.After.ID] {
				c.Risk = ""
			}
			known[c.Before.ID] = true
			switch {
			case s.kept != "":
			case r.To <= prunedUntil:
				s.kept = keptPruned
			case s.have != c.Before:
				s.kept = cmp.Or(p.gapReason(s.have), p.gapReason(c.Before), keptBetween)
			case others.mayHaveMade(r, c):
				s.kept = keptShared
			default:
				s.kept = riskReason(c.Risk)
			}
			s.have, s.recorded, s.byCommand = c.After, c.After, s.byCommand || !c.Targeted
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.byPath)) {
		p.steps = append(p.steps, p.byPath[name])
	}
	return p
}

// check compares the steps with the disk. It drops those with nothing to do, and marks as kept those that
// would destroy something. Unless it is a preview, it stores the contents that the rest replace, for a redo.
func (p *plan) check(ctx context.Context) error {
	if err := p.checkKeep(); err != nil {
		return err
	}
	// Where case is ignored, a file that was renamed from a to A answers to both names.
	leaving := map[string]bool{}
	for _, s := range p.steps {
		if s.have.Exists() && !s.want.Exists() {
			leaving[strings.ToLower(string(s.path))] = true
		}
	}
	for _, s := range p.steps {
		now, data := p.source.Look(string(s.path))
		if !s.have.Exists() && leaving[strings.ToLower(string(s.path))] && !existsAsSpelled(s.path) {
			now = snapshot.State{}
		}
		if now == s.want || s.have == s.want && s.kept == "" {
			delete(p.byPath, s.path)
			continue
		}
		err := p.judge(ctx, s, now)
		if err == nil && s.kept == "" && !p.choice.Preview && now.HasContent() {
			err = p.put(now.ID, data)
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
	}
	p.steps = slices.DeleteFunc(p.steps, func(s *step) bool { return p.byPath[s.path] == nil })
	p.checkDirectories()
	return nil
}

// judge decides whether a step is kept, given what is at its path now.
func (p *plan) judge(ctx context.Context, s *step, now snapshot.State) error {
	s.kept = cmp.Or(p.gapReason(s.want), p.gapReason(s.have), s.kept)
	if s.kept == "" && now != s.have {
		s.kept = keptSince
	}
	// No force can bring back what was never stored, or replace what cannot be.
	s.have, s.canForce = now, s.want.Gap == 0 && now.Gap == 0
	if s.canForce && s.want.HasContent() {
		if _, err := p.contents.Get(ctx, s.want.ID); errors.Is(err, snapshot.ErrLost) {
			s.kept, s.canForce = cmp.Or(s.kept, err.Error()), false
		} else if err != nil {
			return err
		}
	}
	switch {
	case chosen(p.choice.Keep, s.path):
		s.kept = cmp.Or(s.kept, keptByChoice)
	case s.canForce && chosen(p.choice.Force, s.path):
		s.kept = ""
	}
	return nil
}

// existsAsSpelled reports whether a path exists in exactly this spelling.
func existsAsSpelled(at path) bool {
	dir, name := filepath.Dir(string(at)), filepath.Base(string(at))
	files, err := os.ReadDir(dir)
	return dir == string(at) || err != nil && !errors.Is(err, fs.ErrNotExist) ||
		slices.ContainsFunc(files, func(file fs.DirEntry) bool { return file.Name() == name }) && existsAsSpelled(path(dir))
}

// checkDirectories marks as kept the directories that hold other files, and the files whose directory is gone.
func (p *plan) checkDirectories() {
	for _, s := range slices.Backward(p.steps) {
		if s.have.Mode.IsDir() && !s.want.Mode.IsDir() && !p.empties(s.path) {
			s.kept, s.canForce = cmp.Or(s.kept, keptOccupied), false
		}
	}
	for _, s := range p.steps {
		if s.kept != "" || !s.want.Exists() {
			continue
		}
		var gone []path
		dir := s.path.parent()
		for ; !p.after(dir).Exists() && dir != dir.parent(); dir = dir.parent() {
			gone = append(gone, dir)
		}
		s.canForce = p.after(dir).Mode.IsDir()
		// No record has the workspace's own directory, so it is made without being forced.
		isRoot := slices.Equal(gone, []path{path(p.root)})
		if !s.canForce || len(gone) > 0 && !isRoot && !chosen(p.choice.Force, s.path) {
			s.kept = keptNoParent
			continue
		}
		for _, dir := range gone {
			p.makeDir(dir)
		}
	}
	p.steps = slices.SortedFunc(maps.Values(p.byPath), func(a, b *step) int { return cmp.Compare(a.path, b.path) })
}

// makeDir makes sure that there is a directory for a file that comes back.
func (p *plan) makeDir(dir path) {
	s := cmp.Or(p.byPath[dir], &step{path: dir})
	if s.have.Mode.IsDir() {
		delete(p.byPath, dir) // it stays as it is
		return
	}
	if !s.want.Mode.IsDir() || s.want.Gap != 0 {
		s.want = snapshot.State{Mode: fs.ModeDir | 0o755}
	}
	s.kept, p.byPath[dir] = "", s
}

func (p path) parent() path { return path(filepath.Dir(string(p))) }

// after returns what will be at a path.
func (p *plan) after(at path) snapshot.State {
	if s := p.byPath[at]; s != nil && s.kept == "" {
		return s.want
	}
	state, _ := p.source.Look(string(at))
	return state
}

// empties reports whether the plan deletes everything in a directory.
func (p *plan) empties(dir path) bool {
	files, err := os.ReadDir(string(dir))
	return err == nil && !slices.ContainsFunc(files, func(file fs.DirEntry) bool {
		s := p.byPath[path(filepath.Join(string(dir), file.Name()))]
		return s == nil || s.kept != "" || s.want.Exists()
	})
}
