package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/plain"
)

// Git runs git without the user's environment and settings.
type Git struct {
	// Store is the only repository that git sees. It may be "".
	Store Store
	// Dir is the working directory and work tree, and Index the index file. Either may be "".
	Dir, Index string
	In         io.Reader
	// Out takes the output, which Run otherwise returns.
	Out io.Writer
}

// nullDevice is also right on Windows, where git knows this name and fails on NUL.
const nullDevice = "/dev/null"

func (g Git) command(ctx context.Context, args ...string) *exec.Cmd {
	program, missing := gitrepo.Program()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Err = cmp.Or(missing, cmd.Err)
	cmd.Dir = cmp.Or(g.Dir, string(g.Store))
	cmd.Env = append(environment("PATH", "SYSTEMROOT", "DEVELOPER_DIR"),
		"GIT_DIR="+cmp.Or(string(g.Store), nullDevice), "LC_ALL=C",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+nullDevice, "GIT_ATTR_NOSYSTEM=1", "GIT_NO_REPLACE_OBJECTS=1")
	if g.Dir != "" && g.Store != "" {
		cmd.Env = append(cmd.Env, "GIT_WORK_TREE="+g.Dir)
	}
	if g.Index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+g.Index)
	}
	return cmd
}

// environment returns those of the named variables that are set.
func environment(names ...string) (env []string) {
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Run runs one command to its end.
func (g Git) Run(ctx context.Context, args ...string) ([]byte, error) {
	var out, stderr bytes.Buffer
	cmd := g.command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = g.In, g.Out, &stderr
	if g.Out == nil {
		cmd.Stdout = &out
	}
	switch err := cmd.Run(); {
	case err == nil:
		return out.Bytes(), nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("install git: %w", err)
	default:
		return nil, fmt.Errorf("git %s: %s (%w)", args[0], plain.Line(strings.TrimSpace(stderr.String()), 400), err)
	}
}

// ControlFile is a small file in a git directory.
type ControlFile struct{ Path, Text string }

// Init makes the store a directory that git accepts, and in which no attribute converts a file.
// The given files are written too.
func (s Store) Init(files ...ControlFile) error {
	if _, err := os.Stat(s.path("HEAD")); err == nil {
		return nil
	}
	files = append(files,
		ControlFile{"info/attributes", "* -text -eol -filter -ident -working-tree-encoding !diff\n"},
		ControlFile{"HEAD", "ref: refs/heads/main\n"})
	for _, dir := range []string{"objects/info", "refs/heads", "info"} {
		if err := os.MkdirAll(s.path(dir), 0o700); err != nil {
			return err
		}
	}
	for _, file := range files {
		if err := WriteFile(s.path(file.Path), []byte(file.Text)); err != nil {
			return err
		}
	}
	return nil
}

func (s Store) path(rel string) string { return filepath.Join(string(s), rel) }
