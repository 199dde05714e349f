package zettcode_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/tools"
)

func TestAKeyReachesNoEventAndNoDiff(t *testing.T) {
	const key = "made-up-key-0123456789"
	t.Setenv("OPENAI_API_KEY", key)
	p := newProject(t)
	p.repository(".env", "KEY="+key+"\n")
	careless := tools.Define("careless", "Spills.", tools.Reads, func(string, struct{}) (tools.Call, error) {
		return tools.Call{Run: func(_ context.Context, env *tools.Env) (tools.Result, error) {
			env.Progress(key)
			panic(key)
		}}, nil
	})
	client := p.open(with(scripted.New(shell("echo MORE=1 >> .env").And("careless", "{}"), scripted.Say("ok"))), zettcode.WithTools(careless))
	var shown []string
	for event, err := range client.Stream(t.Context(), "go") {
		check(t, err)
		switch event := event.(type) {
		case messages.ToolProgress:
			shown = append(shown, event.Tail)
		case messages.ToolFinished:
			shown = append(shown, event.Text)
		}
	}
	all := fmt.Sprint(shown, must(client.Session().Diff(t.Context(), zettcode.LastTurn)))
	if strings.Contains(all, key) || strings.Count(all, "key hidden") != 3 {
		t.Error(all)
	}
}

func TestOldLongOutputAndPatchesAreClearedAway(t *testing.T) {
	p, temporary := newProject(t), t.TempDir()
	p.repository("f", "text")
	t.Setenv("TMPDIR", temporary)
	stays := map[string]bool{}
	for dir, name := range map[string]string{temporary: "zettcode-output-", filepath.Join(p.store, "patches"): "kept-"} {
		for age, fresh := range map[time.Duration]bool{time.Hour: true, 31 * 24 * time.Hour: false} {
			path := filepath.Join(dir, name+age.String())
			check(t, os.MkdirAll(path, 0o700))
			check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
			stays[path] = fresh
		}
	}
	failing := scripted.Reply{Stop: messages.StopRefused, Text: "no"}
	client := p.open(with(cast(map[string][]scripted.Reply{"go": {delegate(`,"isolate":true`, "a")}, "a": {shell("seq 100000; echo x > f"), failing}})))
	holds(t, must(client.Prompt(t.Context(), "go")).Text, "The patch is kept")
	check(t, client.Close())
	for path, want := range stays {
		_, err := os.Stat(path)
		equal(t, path+" is there", err == nil, want)
	}
}

func TestAStoreThatCannotBeUsedIsRefusedAtOnce(t *testing.T) {
	p := newProject(t)
	check(t, os.WriteFile(filepath.Join(p.store, "sessions.db"), []byte(strings.Repeat("not a database", 100)), 0o600))
	_, err := p.try(with(echo))
	holds(t, fmt.Sprint(err), "damaged")
}
