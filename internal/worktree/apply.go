package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/filelock"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/snapshot"
)

// conflictError means that a patch does not fit the workspace, and that nothing was changed.
type conflictError struct{ Paths []string }

func (e *conflictError) Error() string {
	return "nothing was changed, because these files conflict with changes made meanwhile: " + plain.Line(strings.Join(e.Paths, ", "), 2000)
}

// Apply makes all of a patch's changes in the workspace, or none. Changes that were made meanwhile
// to other lines of a file stay. The patch need not be trusted, and git's index is not touched.
func Apply(ctx context.Context, workspace string, patch Patch) error {
	sections, err := patch.parse()
	if err != nil || len(sections) == 0 {
		return err
	}
	root, err1 := filepath.EvalSymlinks(workspace)
	root, err2 := safefile.Resolve(root)
	temporary, err3 := safefile.Resolve(privateTemp())
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	lock, err := filelock.Wait(ctx, filepath.Join(temporary, "zettcode-apply-"+snapshot.Key(root)+".lock"))
	if err != nil {
		return errors.Join(ctx.Err(), err)
	}
	defer lock.Release()
	dir, err := os.MkdirTemp(temporary, "zettcode-apply-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	t := &transaction{root: root, files: snapshot.Source{MaxFile: maxFile}}
	edits, err := t.read(sections)
	if err == nil {
		err = mergeDir(dir).resolve(ctx, edits)
	}
	if err != nil {
		return err
	}
	var conflicts []string
	for _, e := range edits {
		if e.conflict {
			conflicts = append(conflicts, e.path)
		}
	}
	if conflicts != nil {
		return &conflictError{slices.Compact(conflicts)}
	}
	return t.commit(edits)
}

// privateTemp prefers a place where sandboxed commands cannot swap files under us.
func privateTemp() string {
	dir, err := os.UserCacheDir()
	dir = filepath.Join(dir, "zettcode")
	if err != nil || os.MkdirAll(dir, 0o700) != nil {
		return os.TempDir()
	}
	return dir
}

// transaction changes a workspace, and can take that back.
type transaction struct {
	root  string
	files snapshot.Source
	undo  []func() error
}

func (t *transaction) look(rel string) (snapshot.State, []byte) {
	return t.files.Look(filepath.Join(t.root, rel))
}

// read finds what each section starts from, and the conflicts that show without comparing lines.
func (t *transaction) read(sections []*section) (edits []*edit, err error) {
	deleted, written := map[string]bool{}, map[string]bool{}
	for _, s := range sections {
		deleted[s.path], written[s.path] = deleted[s.path] || s.deletes(), !s.deletes()
	}
	for _, s := range sections {
		e := &edit{section: s}
		for dir := path.Dir(s.path); dir != "."; dir = path.Dir(dir) {
			info, err := os.Lstat(filepath.Join(t.root, dir))
			stays := err == nil && !info.IsDir() && (!deleted[dir] || !s.creates())
			if stays && !info.Mode().IsRegular() || written[dir] && !s.deletes() {
				return nil, fmt.Errorf("the patch is refused: %q lies behind the link or file %q", s.path, dir)
			}
			e.conflict = e.conflict || stays
		}
		switch have, data := t.look(s.path); {
		case s.creates():
			e.conflict = e.conflict || have.Exists() && !t.isEmptied(s.path, deleted)
		case s.deletes() && !have.Exists() && !e.conflict:
			continue
		case !have.HasContent() || (have.Mode == fs.ModeSymlink) != (s.oldMode == modeLink):
			e.conflict = true
		default:
			e.have, e.before = have, data
		}
		edits = append(edits, e)
	}
	return edits, nil
}

// isEmptied reports whether deleting files leaves nothing at rel.
func (t *transaction) isEmptied(rel string, deleted map[string]bool) bool {
	if deleted[rel] {
		return true
	}
	if state, _ := t.look(rel); !state.Mode.IsDir() {
		return false
	}
	files, _ := os.ReadDir(filepath.Join(t.root, rel))
	return len(files) > 0 && !slices.ContainsFunc(files, func(file fs.DirEntry) bool { return !t.isEmptied(rel+"/"+file.Name(), deleted) })
}

func (t *transaction) commit(edits []*edit) error {
	for _, deleting := range []bool{true, false} {
		for _, e := range edits {
			if e.deletes() != deleting {
				continue
			}
			if err := t.write(e); err != nil {
				return t.rollBack(e.path, err)
			}
		}
	}
	return nil
}

func (t *transaction) write(e *edit) error {
	if e.creates() {
		if err := t.makeDir(path.Dir(e.path)); err != nil {
			return err
		}
		e.want.Mode &= t.permitted(path.Dir(e.path))
	}
	if err := t.replace(e.path, e.have, e.want, e.before, e.after); err != nil || !e.deletes() {
		return err
	}
	t.removeIfEmpty(path.Dir(e.path))
	return nil
}

// removeIfEmpty does as git does with the directories of a deleted file.
func (t *transaction) removeIfEmpty(dir string) {
	if state, _ := t.look(dir); dir != "." && state.Mode.IsDir() && t.replace(dir, state, snapshot.State{}, nil, nil) == nil {
		t.removeIfEmpty(path.Dir(dir))
	}
}

// permitted keeps something new from being more open to others than its directory is.
func (t *transaction) permitted(dir string) fs.FileMode {
	state, _ := t.look(dir)
	return state.Mode.Perm() | 0o700 | fs.ModeType
}

func (t *transaction) makeDir(rel string) error {
	if state, _ := t.look(rel); state.Mode.IsDir() || rel == "." {
		return nil
	}
	if err := t.makeDir(path.Dir(rel)); err != nil {
		return err
	}
	return t.replace(rel, snapshot.State{}, snapshot.State{Mode: (fs.ModeDir | 0o755) & t.permitted(path.Dir(rel))}, nil, nil)
}

func (t *transaction) replace(rel string, have, want snapshot.State, before, after []byte) error {
	name := filepath.Join(t.root, rel)
	err := t.files.Replace(name, have, want, after)
	if err == nil {
		// The file system may not keep the mode that was asked for.
		made, _ := t.look(rel)
		want.Mode = made.Mode
		t.undo = append(t.undo, func() error { return t.files.Replace(name, want, have, before) })
	}
	return err
}

func (t *transaction) rollBack(rel string, cause error) error {
	var failures error
	for _, undo := range slices.Backward(t.undo) {
		failures = errors.Join(failures, undo())
	}
	switch {
	case failures != nil:
		return fmt.Errorf("write %s: %w; a part of the patch stays applied: %w", rel, cause, failures)
	case errors.Is(cause, snapshot.ErrChanged):
		return &conflictError{[]string{rel}}
	}
	return fmt.Errorf("nothing was changed: write %s: %w", rel, cause)
}
