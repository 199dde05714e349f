package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/textfile"
	"github.com/zettcode/zettcode/messages"
)

// toolPath is a path that a model named.
type toolPath struct {
	// path is absolute and clean.
	path string
	// name is for models and people: relative if it is in the workspace.
	name string
	// lookalike means that the model named a missing path that looks like this one.
	lookalike bool
}

// locate settles which file a call is about, before permissions judge it.
func locate(workspace, path string) (toolPath, error) {
	const longestPath = 4096
	switch {
	case plain.IsBlank(path):
		return toolPath{}, errors.New("path is empty: give one that is absolute or relative to the workspace")
	case len(path) > longestPath || strings.ContainsRune(path, 0):
		return toolPath{}, errors.New("path is too long or holds a NUL character: give only the name of a file")
	}
	path, err := safefile.ExpandHome(path)
	if err != nil {
		return toolPath{}, err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(workspace, path)
	}
	path = filepath.Clean(path)
	found := named(workspace, findLookalike(path))
	found.lookalike = found.path != path
	return found, nil
}

func named(workspace, path string) toolPath {
	if rel, err := filepath.Rel(workspace, path); err == nil && filepath.IsLocal(rel) {
		return toolPath{path: path, name: filepath.ToSlash(rel)}
	}
	return toolPath{path: path, name: filepath.ToSlash(path)}
}

// fileCall is a call on one file. The action gets the file's name as its subject.
func fileCall(workspace, path string, action messages.Action, run func(ctx context.Context, env *Env, file toolPath) (Result, error)) (Call, error) {
	file, err := locate(workspace, path)
	if err != nil {
		return Call{}, err
	}
	action.Subject = file.name
	return Call{
		Action:  action,
		Path:    file.path,
		written: path,
		Run:     func(ctx context.Context, env *Env) (Result, error) { return file.noteLookalike(run(ctx, env, file)) },
	}, nil
}

// openFile is a regular file that is open for reading.
type openFile struct {
	*os.File
	resolved string
	size     int64
}

// open refuses all but regular files: a pipe or a device could block or never end.
func (p toolPath) open() (openFile, error) {
	resolved, err := safefile.Resolve(p.path)
	if err != nil {
		return openFile{}, err
	}
	info, err := os.Stat(resolved)
	switch {
	case err != nil:
		return openFile{}, p.explain(err)
	case info.IsDir():
		return openFile{}, fmt.Errorf("%s %w: name a file in it", p.name, errDirectory)
	case !info.Mode().IsRegular():
		return openFile{}, p.notRegularError()
	}
	file, err := os.OpenFile(resolved, textfile.ReadFlags, 0)
	return openFile{file, resolved, info.Size()}, p.explain(err)
}

func (p toolPath) notRegularError() error {
	return fmt.Errorf("%s is a pipe, socket or device, not a regular file", p.name)
}

var (
	errDirectory = errors.New("is a directory")
	errMissing   = errors.New("does not exist")
)

// explain puts a failure of the file system in the model's terms.
func (p toolPath) explain(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return missingError{p}
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", p.name, failure.Err)
	}
	return err
}
