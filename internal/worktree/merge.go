package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/zettcode/zettcode/internal/snapshot"
)

// edit is what a section does to a file of the workspace.
type edit struct {
	*section
	have, want    snapshot.State
	before, after []byte
	conflict      bool
}

// mergeDir is a directory in which git works out new contents. Files there have numbers for names,
// so git sees no path from the patch, and no attributes.
type mergeDir string

func (s mergeDir) file(n int) string { return filepath.Join(string(s), strconv.Itoa(n)) }

// resolve sets each edit's new content, or marks it as a conflict.
func (s mergeDir) resolve(ctx context.Context, edits []*edit) error {
	for n, e := range edits {
		start := e.before
		if e.mergeable() && e.base != nil {
			start = e.base
		}
		if err := os.WriteFile(s.file(n), start, 0o600); err != nil {
			return err
		}
	}
	if err := s.apply(ctx, edits, 0); err != nil {
		return err
	}
	for n, e := range edits {
		if err := s.finish(ctx, n, e); err != nil {
			return err
		}
	}
	return nil
}

// apply patches the files from number first on. Git patches all or none, so halving finds those that fail.
func (s mergeDir) apply(ctx context.Context, edits []*edit, first int) error {
	var patch bytes.Buffer
	empty := snapshot.Hash(nil)
	orEmpty := func(id snapshot.ID) snapshot.ID {
		if id == (snapshot.ID{}) {
			return empty
		}
		return id
	}
	for i, e := range edits {
		if e.body == nil || e.conflict {
			continue
		}
		fmt.Fprintf(&patch, "%sa/%d b/%[2]d\nindex %s..%s\n", sectionStart, first+i, orEmpty(e.oldID), orEmpty(e.newID))
		if e.isText() {
			fmt.Fprintf(&patch, "--- a/%d\n+++ b/%[1]d\n", first+i)
		}
		patch.Write(e.body)
	}
	if patch.Len() == 0 {
		return nil
	}
	_, err := snapshot.Git{Dir: string(s), In: &patch}.Run(ctx, "apply", "--whitespace=nowarn")
	if !refused(err) {
		return err
	}
	if half := len(edits) / 2; half > 0 {
		return errors.Join(s.apply(ctx, edits[:half], first), s.apply(ctx, edits[half:], first+half))
	}
	edits[0].conflict = true
	return nil
}

// refused reports whether git ran to its end and said no.
func refused(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.Exited()
}

func (s mergeDir) finish(ctx context.Context, n int, e *edit) (err error) {
	if e.conflict {
		return nil
	}
	state, data := snapshot.Source{MaxFile: maxFile}.Look(s.file(n))
	e.after = data
	if !state.HasContent() {
		return fmt.Errorf("the patch is refused: it makes %q too large, or no file", e.path)
	}
	if e.mergeable() && e.base != nil && !bytes.Equal(e.base, e.before) {
		ours, base := s.file(n)+".ours", s.file(n)+".base"
		if err := errors.Join(os.WriteFile(ours, e.before, 0o600), os.WriteFile(base, e.base, 0o600)); err != nil {
			return err
		}
		e.after, err = snapshot.Git{Dir: string(s)}.Run(ctx, "merge-file", "--stdout", ours, base, s.file(n))
		e.conflict = refused(err)
		if err != nil && !e.conflict {
			return err
		}
	}
	if e.deletes() {
		e.conflict = len(e.after) > 0
	} else {
		e.want = snapshot.Content(e.mode(), e.after)
	}
	return nil
}

// mode keeps a file's permissions, except for what the patch says of running it.
func (e *edit) mode() fs.FileMode {
	switch {
	case e.creates():
		return fileMode(e.newMode)
	case e.oldMode == e.newMode:
		return e.have.Mode
	case e.newMode == modeExecutable:
		return e.have.Mode | e.have.Mode&0o444>>2
	}
	return e.have.Mode &^ 0o111
}
