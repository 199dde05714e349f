//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// logged checks that the log is JSON lines without the key, and that in this order a line has all parts of each record.
func (u user) logged(records ...[]string) {
	u.Helper()
	log := u.read("debug.log")
	for line := range strings.Lines(log) {
		if !json.Valid([]byte(line)) || strings.Contains(line, modeltest.Token) {
			u.Errorf("bad line: %s", line)
		}
		matches := len(records) > 0
		for i := 0; matches && i < len(records[0]); i++ {
			matches = strings.Contains(line, records[0][i])
		}
		if matches {
			records = records[1:]
		}
	}
	if len(records) > 0 {
		u.Errorf("no record with %q in:\n%s", records[0], log)
	}
}

func TestTheDebugLogTellsARunAndNeverTheKey(t *testing.T) {
	u := newUser(t)
	busy := &providers.Error{Kind: providers.KindTransient, Status: 503, Message: "busy for " + modeltest.Token, RetryAfter: time.Millisecond}
	u.script(scripted.Reply{Err: busy}, scripted.Call("run_shell", `{"command":"cat ~/.zettcode/config.toml"}`), scripted.Say("All done."))
	u.command("run", "--debug", "debug.log", "--permission", "full", "go").expect(0, "All done.")
	u.logged(
		[]string{`"msg":"start"`, `"version":"`, `"command":"zettcode run"`, `"platform":"`},
		[]string{`"msg":"model request"`, `"api":"chat"`, `"messages":1`, `"tools":`, `"bytes":`, `"effort":"medium"`},
		[]string{`"msg":"model error body"`, "busy for [key hidden"},
		[]string{`"msg":"model retry"`, `"wait":`, "503"},
		[]string{`"msg":"model response"`, `"status":200`, `"first_byte":`},
		[]string{`"msg":"model event"`, "run_shell"},
		[]string{`"msg":"model request ended"`, `"duration":`},
		[]string{"permission", "run_shell", "allow"},
		[]string{`"msg":"model event"`, "All done."},
		[]string{`"msg":"exit"`, `"status":0`, `"duration":`},
	)
}

func TestEveryCommandAppendsToAPrivateDebugLog(t *testing.T) {
	u := newUser(t)
	u.script()
	path := filepath.Join(u.work, "debug.log")
	u.check(os.WriteFile(path, nil, 0o644))
	u.command("--debug", path).expect(2, "terminal")
	u.command("sessions", "--debug", path).expect(0)
	u.command("doctor", "--debug", path).expect(0)
	u.command("acp", "--debug", path).expect(0)
	u.command("worker", "--debug", path).expect(2)
	u.logged([]string{`"command":"zettcode"`}, []string{`"status":2`, "terminal"}, []string{"zettcode sessions"},
		[]string{"zettcode doctor"}, []string{"model request"}, []string{"zettcode acp"}, []string{"zettcode worker"})
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the log is not private: %v, %v", info.Mode(), err)
	}
	u.command("models", "--debug", "missing/debug.log").expect(2, "--debug needs a file", "missing/debug.log")
	u.command("models", "--debug=").expect(2, "--debug needs a file")
}

func TestAPanicLeavesItsStackInTheFileThatTheErrorNames(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	f := newFlags()
	root := rootCommand(f)
	root.AddCommand(&cobra.Command{Use: "crash", Run: func(*cobra.Command, []string) {
		f.log.hide(&config.Config{Models: []config.Model{{Token: modeltest.Token}}})
		panic("broken by " + modeltest.Token)
	}})
	root.SetArgs([]string{"crash"})
	message := execute(root, f).Error()
	_, path, _ := strings.Cut(message, "its stack is in ")
	report, err := os.ReadFile(path)
	if err != nil || !strings.HasPrefix(path, home) || !strings.Contains(string(report), t.Name()) || strings.Contains(message+string(report), modeltest.Token) {
		t.Errorf("%s: %v\n%s", message, err, report)
	}
}
