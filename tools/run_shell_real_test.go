//go:build real && unix

package tools

import (
	"testing"

	"github.com/zettcode/zettcode/sandbox"
)

func TestRealBlockedCommandSaysWhatToDo(t *testing.T) {
	s, table := newShellScratch(t)
	home := t.TempDir()
	table.jail = sandbox.Probe(sandbox.NewPolicy(sandbox.Options{Workspace: s.env.Workspace, Home: home}))
	s.gives(RunShell(), runShellArgs{Command: "echo text > file; cat file"}, "text\n")
	s.fails(RunShell(), runShellArgs{Command: "echo text > " + home + "/file"}, "The sandbox", "outside_sandbox")
}
