// Package merge brings the changes of an isolated subagent back to the workspace.
package merge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/worktree"
	"github.com/zettcode/zettcode/tools"
)

const patchesKept = 30 * 24 * time.Hour

// Source is a copy of the workspace.
type Source interface {
	// Patch returns what has changed in the copy.
	Patch(ctx context.Context) (worktree.Patch, error)
}

// Target is the workspace.
type Target struct {
	Dir string
	// PatchFile keeps a patch that is not applied.
	PatchFile string
	// Permit returns why a file must not be written. Its path is absolute.
	Permit func(path string) error
	// Notify tells the user what became of changes that are not applied. The model may never get to say so.
	Notify func(fate string)
	// Checkpoint records the changes to these files until end is called.
	Checkpoint func(paths []string) (end func())
}

// Back applies the changes whole, or else keeps them as a patch, and adds to the subagent's result which it was.
func Back(ctx context.Context, source Source, target Target, result *tools.Result) {
	// Work that a cancel cut short is still worth keeping.
	patch, err := source.Patch(context.WithoutCancel(ctx))
	if err != nil {
		result.Text, result.IsError = fmt.Sprintf("%s\n\nIts changes did not come back, and nothing here was changed: %v", result.Text, err), true
		target.Notify("did not come back: " + err.Error())
		return
	}
	if left := patch.LeftOut(); len(left) > 0 {
		result.Text += "\n\nThese changes are outside the workspace, too large or unreadable, and are not brought back: " + plain.Line(plain.List(left), 2000)
	}
	names, err := worktree.Paths(patch)
	switch {
	case err != nil:
	case len(names) == 0:
		result.Text += "\n\nIt changed no file."
		return
	case result.IsError:
		err = errors.New("its work is unfinished")
	default:
		err = target.apply(ctx, patch, names)
	}
	if err == nil {
		result.Text += fmt.Sprintf("\n\nIts changes to %s are applied: %s", plain.Count(len(names), "file"), plain.Line(plain.List(names), 2000))
		return
	}
	result.Text, result.IsError = fmt.Sprintf("%s\n\nIts changes were not applied, and nothing here was changed: %v", result.Text, err), true
	if err := Keep(target.PatchFile, patch); err != nil {
		result.Text += fmt.Sprintf("\nThe patch could not be kept: %v", err)
		target.Notify("are lost, since their patch could not be kept: " + err.Error())
	} else {
		result.Text += "\nThe patch is kept in " + target.PatchFile
		target.Notify("are not applied. They are kept in " + target.PatchFile)
	}
}

func (t Target) apply(ctx context.Context, patch worktree.Patch, names []string) error {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(t.Dir, filepath.FromSlash(name))
		if err := t.Permit(paths[i]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	defer t.Checkpoint(paths)()
	return worktree.Apply(ctx, t.Dir, patch)
}

// Keep saves a patch that is not applied, and removes old files beside it.
func Keep(file string, patch worktree.Patch) error {
	dir := filepath.Dir(file)
	safefile.RemoveOlder(dir, "", patchesKept)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return safefile.Write(file, patch, 0o600)
}
