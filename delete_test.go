//go:build unix

package zettcode_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/prompthistory"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestADeletedSessionLeavesNoWord(t *testing.T) {
	const word = "zq7word"
	p := newProject(t)
	elsewhere := p.open(with(scripted.New(scripted.Say("ok"), scripted.Say("ok"))))
	must(elsewhere.Prompt(t.Context(), "staying"))
	model := scripted.New(
		scripted.Call("write_file", `{"path":"notes","content":"zq7word"}`), scripted.Call("delete_file", `{"path":"notes"}`),
		scripted.Call("task", `{"description":"zq7word","prompt":"zq7word"}`),
		scripted.Say(word), scripted.Say(word))
	client := p.open(with(model))
	session := client.Session()
	must(session.Prompt(t.Context(), "say "+word))
	events := watch(t, session)
	check(t, session.SendCommand("echo "+word))
	until[messages.Finished](events)
	check(t, session.Rename("about "+word))

	for _, event := range events.past {
		if finished, ok := event.(messages.ToolFinished); ok && finished.Display.Subagent != "" {
			check(t, os.MkdirAll(filepath.Join(p.store, "patches"), 0o700))
			check(t, os.WriteFile(filepath.Join(p.store, "patches", finished.Display.Subagent+".patch"), []byte(word), 0o600))
		}
	}
	_ = logging.Recover(logging.NewContext(context.Background(), logging.Options{CrashDir: filepath.Join(p.store, "crashes")}), func() error { panic("a\n" + word) })
	history := prompthistory.Path(p.store)
	check(t, os.WriteFile(history, []byte(`"say zq7word"`+"\n"+`"older"`+"\n"+`"! echo zq7word"`+"\n"+`"/title about zq7word"`+"\n"), 0o600))
	must(prompthistory.Append(history, prompthistory.Entry{Session: session.ID(), Text: "/compact " + word}))
	must(prompthistory.Append(history, prompthistory.Entry{Session: elsewhere.Session().ID(), Text: "staying"}))
	equal(t, "entries", len(prompthistory.Read(history)), 6)
	holds(t, fmt.Sprint(filesWith(t, p.store, word)), "sessions.db", "checkpoints", "patches", "crashes", "history.jsonl")

	check(t, client.DeleteSession(t.Context(), session.ID()))
	equal(t, "files with the word", fmt.Sprint(filesWith(t, p.store, word)), "[]")
	equal(t, "earlier prompts", fmt.Sprint(prompthistory.Read(history)), "[{ older []} {"+elsewhere.Session().ID()+" staying []}]")
	equal(t, "stacks", len(filesWith(t, p.store, "goroutine ")), 1)
	must(elsewhere.Prompt(t.Context(), "more"))
}
