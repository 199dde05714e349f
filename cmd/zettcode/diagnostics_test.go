//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/providers/scripted"
)

func TestRunPrintsNewProblems(t *testing.T) {
	u := newUser(t)
	u.script(scripted.Call("write_file", `{"path":"a.toml","content":"a = b\n"}`), scripted.Say("Done."))
	u.command("run", "go").expect(0, "a.toml:1: invalid TOML")
}

// The server here never answers, and does not notice the end of its input.
func TestALanguageServerIsFoundAndEndsWithAKill(t *testing.T) {
	u, never := newUser(t), make(chan struct{})
	defer close(never)
	u.script(scripted.Call("write_file", `{"path":"a.toy","content":"x"}`), scripted.Reply{Text: "Wait", Hold: never})
	seconds, path := fmt.Sprint("600.", os.Getpid()), filepath.Join(u.home, ".zettcode", "config.toml")
	settings, err := os.ReadFile(path)
	u.check(err)
	u.configure(fmt.Sprintf("%s\n[lsp.servers.toy]\ncommand = ['sleep', %q]\nextensions = ['.toy']\n[lsp.servers.other]\ncommand = ['not-installed']\nextensions = ['.o']\n", settings, seconds))
	withServers := func(p *process) *process {
		p.Env = append(p.Env, "ZETTCODE_NO_LSP=")
		return p
	}
	withServers(u.command("doctor")).expect(0, "language servers", "Found: toy (/", "Not on PATH: other")

	running := func() bool {
		listed, err := exec.Command("ps", "-eww", "-o", "args").Output()
		u.check(err)
		return strings.Contains(string(listed), "/sleep "+seconds+"\n")
	}
	run := withServers(u.command("run", "--trust", "go"))
	u.check(run.Start())
	u.eventually("the server's start", running)
	u.check(run.Process.Kill())
	_ = run.Wait()
	u.eventually("the server's end", func() bool { return !running() })
}
