//go:build unix

package tools

import (
	"syscall"
	"testing"
)

func TestPipesAndDevicesNeverBlock(t *testing.T) {
	s := newScratch(t, "f", "a")
	s.must(syscall.Mkfifo(s.path("pipe"), 0o600), syscall.Mkfifo(s.path(".gitignore"), 0o600))
	for _, path := range []string{"pipe", "/dev/zero"} {
		const cause = "not a regular file"
		s.fails(ReadFile(), pathArgs{path}, cause)
		s.fails(ViewImage(), pathArgs{path}, cause)
		s.fails(Grep(), grepArgs{Pattern: "a", Path: path}, cause)
	}
	s.fails(EditFile(), replacing("pipe", "a", "b"), "not a regular file")
	s.fails(WriteFile(), writeFileArgs{Path: "pipe", Content: "a"}, "not a regular file")
	s.fails(ReadFile(), pathArgs{"pipe/below"}, "not a directory")
	s.gives(Grep(), grepArgs{Pattern: "a"}, "f\n1:a\n")
}
