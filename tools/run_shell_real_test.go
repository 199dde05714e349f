//go:build real && unix

package tools

import (
	"testing"

	"github.com/zettcode/zettcode/sandbox"
)

func newJailedScratch(t *testing.T) (s scratch, home string) {
	s, table := newShellScratch(t)
	home = t.TempDir()
	table.jail = sandbox.Probe(sandbox.NewPolicy(sandbox.Options{Workspace: s.env.Workspace, Home: home}))
	return s, home
}

func TestRealBlockedCommandSaysWhatToDo(t *testing.T) {
	s, home := newJailedScratch(t)
	s.gives(RunShell(), runShellArgs{Command: "echo text > file; cat file"}, "text\n")
	s.fails(RunShell(), runShellArgs{Command: "echo text > " + home + "/file"}, "The sandbox", "outside_sandbox")
}

func TestRealPythonInATerminal(t *testing.T) {
	s, home := newJailedScratch(t)
	const waits = ">>> \n[job 1 waits for input]"
	s.succeeds(RunShell(), runShellArgs{Command: "python3 -q", TTY: true}, waits)
	s.gives(ShellJob(), typing("def twice(n):\n    return 2 * n\n\ntwice(21)"), ">>> def twice(n):\n...     return 2 * n\n...\n>>> twice(21)\n42\n"+waits)
	s.succeeds(ShellJob(), typing("import time; time.sleep(0.5); 6 * 9"), "54\n"+waits)
	s.succeeds(ShellJob(), typing("open('"+home+"/file', 'w')"), "Error", waits)
	s.succeeds(ShellJob(), shellJobArgs{ID: 1, Action: "write", Input: "print(7 * 11); time.sleep(600)", Until: "77"}, "still running")
	s.succeeds(ShellJob(), typing("\x03"), "KeyboardInterrupt\n"+waits)
	s.succeeds(ShellJob(), typing("twice(50)"), "100\n"+waits)
	s.succeeds(ShellJob(), typing("\x04"), "has ended, exit status 0")
}

// Node keeps its terminal in raw mode while it waits for something else.
func TestRealNodeInATerminal(t *testing.T) {
	s, _ := newJailedScratch(t)
	s.succeeds(RunShell(), runShellArgs{Command: "NODE_REPL_HISTORY= node", TTY: true}, "waits for input")
	s.succeeds(ShellJob(), typing("await new Promise(done => setTimeout(done, 600, 6 * 7))"), "42\n> \n[job 1 waits for input]")
}
