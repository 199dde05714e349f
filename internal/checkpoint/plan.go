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
	// kept is why the path is left alone, if it is.
	kept string
}

// plan is the steps that undo a series of records.
type plan struct {
	*workspace
	// steps are in the order of their paths, so a directory comes before its content.
	steps    []*step
	byPath   map[path]*step
	contents snapshot.Reader
}

func newPlan(w *workspace, records []record) *plan {
	p := &plan{workspace: w, byPath: map[path]*step{}, contents: snapshot.Reader{Store: w.store()}}
	prunedUntil, others := w.prunedUntil(), w.concurrentChanges(records)
	known := map[snapshot.ID]bool{}
	for _, r := range records {
		for _, c := range r.Changes {
			s := p.byPath[c.Path]
			if s == nil {
				s = &step{path: c.Path, have: c.Before, want: c.Before}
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
				s.kept = p.riskReason(c)
			}
			s.have = c.After
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.byPath)) {
		p.steps = append(p.steps, p.byPath[name])
	}
	return p
}

// check compares the steps with the disk. It drops those with nothing to do, and marks as kept those that
// would destroy something. With save, it stores the contents that the rest replace, for a redo.
func (p *plan) check(ctx context.Context, save bool) error {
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
		s.kept = cmp.Or(p.gapReason(s.want), p.gapReason(s.have), s.kept)
		if s.kept == "" && now != s.have {
			s.kept = keptSince
		}
		var err error
		if s.kept == "" && s.want.HasContent() {
			_, err = p.contents.Get(ctx, s.want.ID)
			if errors.Is(err, snapshot.ErrLost) {
				s.kept, err = snapshot.ErrLost.Error(), nil
			}
		}
		if err == nil && s.kept == "" && save && now.HasContent() {
			err = p.store().Put(now.ID, data)
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
	}
	p.contents.Close()
	p.steps = slices.DeleteFunc(p.steps, func(s *step) bool { return p.byPath[s.path] == nil })
	p.checkDirectories()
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
		if s.kept == "" && s.have.Mode.IsDir() && !s.want.Mode.IsDir() && !p.empties(s.path) {
			s.kept = keptOccupied
		}
	}
	for _, s := range p.steps {
		if s.kept == "" && s.want.Exists() && !p.after(path(filepath.Dir(string(s.path)))).Mode.IsDir() {
			s.kept = keptNoParent
		}
	}
}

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

// apply carries out the steps and returns the changes. A step that fails is marked as kept, and the others go on.
func (p *plan) apply(ctx context.Context) (changes []change) {
	now := map[*step]snapshot.State{}
	move := func(s *step, to snapshot.State) {
		if s.kept != "" || now[s] == to {
			return
		}
		var (
			data []byte
			err  error
		)
		if to.HasContent() {
			data, err = p.contents.Get(ctx, to.ID)
		}
		if err == nil {
			err = p.source.Replace(string(s.path), now[s], to, data)
		}
		if err != nil {
			s.kept = "it could not be put back: " + cmp.Or(errors.Unwrap(err), err).Error()
			return
		}
		now[s] = to
	}
	// Directories stay writable until their content is in place.
	writable := func(s snapshot.State) snapshot.State {
		if s.Mode.IsDir() {
			s.Mode |= 0o700
		}
		return s
	}
	for _, s := range p.steps {
		now[s] = s.have
		move(s, writable(s.have))
	}
	for _, s := range slices.Backward(p.steps) {
		if !s.want.Exists() {
			move(s, s.want)
		}
	}
	for _, s := range p.steps {
		move(s, writable(s.want))
	}
	for _, s := range slices.Backward(p.steps) {
		move(s, s.want)
		if state := now[s]; state != s.have {
			changes = append(changes, change{Path: s.path, Before: s.have, After: state, Targeted: true})
		}
	}
	return changes
}
