// Package filetest lets tests make and compare directories and git repositories.
package filetest

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// T is what both testing and rapid offer.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Must fails the test on an error.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Dir returns a temporary directory, by a path that is free of symlinks.
func Dir(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	return dir
}

// Shell runs a script in dir, without the user's git settings, and returns its output.
func Shell(t T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@localhost", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@localhost",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// Write makes a file and its directories.
func Write(t T, dir, name, content string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
	Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
}

// Fill makes count different files of about size bytes, perDir to a directory.
func Fill(t T, dir string, count, perDir, size int) {
	t.Helper()
	for i := range count {
		line := fmt.Sprintf("line of file %06d\n", i)
		Write(t, dir, fmt.Sprintf("d%d/f%d.txt", i/perDir, i), strings.Repeat(line, size/len(line)+1))
	}
}

// Files maps paths to their modes and contents.
type Files map[string]string

// Read returns everything below dir, except its .git directories.
func Read(t T, dir string) Files {
	t.Helper()
	files := Files{}
	Must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == dir {
			return err
		}
		var content []byte
		switch mode := info.Mode(); {
		case info.Name() == ".git" && mode.IsDir():
			return filepath.SkipDir
		case mode.IsRegular():
			content, err = os.ReadFile(path)
		case mode&fs.ModeSymlink != 0:
			target, _ := os.Readlink(path)
			content = []byte(target)
		}
		files[filepath.ToSlash(path[len(dir)+1:])] = info.Mode().String() + " " + string(content)
		return err
	}))
	return files
}

// Differences returns the paths at which two readings differ, in order.
func (f Files) Differences(other Files) []string {
	all := maps.Clone(f)
	maps.Copy(all, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return f[path] == other[path] })
}

// Expect fails the test unless dir holds exactly these files.
func (f Files) Expect(t T, dir string) {
	t.Helper()
	got := Read(t, dir)
	if paths := f.Differences(got); len(paths) > 0 {
		t.Fatalf("%q differ; the first is %.200q, not %.200q", paths, got[paths[0]], f[paths[0]])
	}
}

// Traps is a script that sets up a repository to convert line endings and to run a program on every
// occasion. The program makes the file .git/sprung.
const Traps = `
printf '#!/bin/sh\ntouch "%s/.git/sprung"\ntr a-z A-Z\n' "$PWD" > .git/trap
chmod +x .git/trap
mkdir -p .git/hooks
for hook in post-index-change post-checkout reference-transaction; do cp .git/trap .git/hooks/$hook; done
for key in filter.trap.clean filter.trap.smudge diff.trap.textconv diff.external core.fsmonitor; do git config $key "$PWD/.git/trap"; done
git config core.autocrlf true
echo '* text eol=crlf ident filter=trap diff=trap' > .gitattributes
`
