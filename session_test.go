package zettcode_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// echo answers with the last thing that it was told.
var echo = scripted.Func(func(request providers.Request) scripted.Reply {
	return scripted.Reply{Text: request.Messages[len(request.Messages)-1].Text(), Usage: messages.Usage{InputTokens: 2000, OutputTokens: 1}}
})

func TestASessionMovesBetweenAPIsAndExtendsItsRequests(t *testing.T) {
	p := newProject(t)
	server := modeltest.Serve(func(request providers.Request) scripted.Reply {
		if request.Messages[len(request.Messages)-1].Role == messages.RoleTool {
			return scripted.Say("done <&>")
		}
		reply := scripted.Call("glob", `{ "pattern": "<*>" }`).And("run_shell", commandJSON("echo 分页"))
		reply.Reasoning, reply.Calls[0].ID, reply.Calls[1].ID = "hm", "functions.a:0", "functions.a:0"
		return reply
	})
	defer server.Close()
	id := ""
	for _, api := range modeltest.APIs {
		start := len(server.Requests())
		for i := range 2 {
			client := p.open(zettcode.WithModels(server.Model(api)), zettcode.WithModel("scripted-"+api), zettcode.WithResume(id))
			id = must(client.Prompt(t.Context(), "go")).SessionID[:6]
			check(t, client.Close())
			p.write(fmt.Sprint(api, i), "a new file")
		}
		var previous providers.Request
		for i, sent := range server.Requests()[start:] {
			request := must(modeltest.Decode(api, sent.Body))
			if i > 0 && !strings.HasPrefix(spell(request), spell(previous)) {
				t.Errorf("%s: request %d does not extend the one before:\n%s\n%s", api, i, spell(previous), spell(request))
			}
			previous = request
		}
	}
	equal(t, "faults", fmt.Sprint(server.Faults()), "[]")
}

func spell(request providers.Request) string {
	var text strings.Builder
	fmt.Fprint(&text, request.System, request.Tools)
	for _, message := range request.Messages {
		fmt.Fprintf(&text, "\n%s %q %q", message.Role, message.Reasoning(), message.Text())
		for _, call := range message.Calls() {
			text.WriteString(call.ID + string(call.Arguments))
		}
	}
	return text.String()
}

func TestWhatWasReadIsKnownAfterAResume(t *testing.T) {
	p := newProject(t)
	p.write("same", "old")
	p.write("edited", "old")
	first := p.open(with(scripted.New(scripted.Call("read_file", `{"path":"same"}`).And("read_file", `{"path":"edited"}`), scripted.Say("ok"))))
	must(first.Prompt(t.Context(), "read"))
	check(t, first.Close())
	p.write("same", "old")
	p.write("edited", "the user's")
	model := scripted.New(scripted.Call("write_file", `{"path":"same","content":"new"}`).And("write_file", `{"path":"edited","content":"new"}`), scripted.Say("ok"))
	must(p.open(with(model), zettcode.WithContinue()).Prompt(t.Context(), "write"))
	equal(t, "files", p.read("same")+","+p.read("edited"), "new,the user's")
}

func TestLocksAndMissingSessions(t *testing.T) {
	p := newProject(t)
	for _, option := range []zettcode.Option{zettcode.WithResume("3f8a1c20"), zettcode.WithContinue()} {
		if _, err := p.try(with(echo), option); !errors.Is(err, zettcode.ErrSessionNotFound) {
			t.Error(err)
		}
	}
	first, second := p.open(with(echo)), p.open(with(echo))
	id := must(first.Prompt(t.Context(), "mine")).SessionID
	if _, err := second.OpenSession(t.Context(), id); !errors.Is(err, zettcode.ErrLocked) || !errors.Is(second.DeleteSession(t.Context(), id), zettcode.ErrLocked) {
		t.Error(err)
	}
	equal(t, "opened twice by its own client", must(first.OpenSession(t.Context(), id)).ID(), id)
	first.Session().Close()
	must(second.OpenSession(t.Context(), id)).Close()
	equal(t, "reopened", must(must(first.OpenSession(t.Context(), id)).Info()).Messages, 2)
	check(t, first.Close())
	equal(t, "locks left", len(must(os.ReadDir(filepath.Join(p.store, "locks")))), 0)

	renamed := project{t, p.dir + "-renamed", p.store}
	check(t, os.Rename(p.dir, renamed.dir))
	moved := renamed.open(with(echo), zettcode.WithResume(id))
	must(moved.Prompt(t.Context(), "still there"))
	equal(t, "sessions of the renamed folder", len(must(moved.Sessions(t.Context(), zettcode.SessionFilter{}))), 1)
}

func TestRenameForkSearchExportAndDelete(t *testing.T) {
	ctx, client := t.Context(), newProject(t).open(with(echo))
	original := client.Session()
	check(t, original.Rename(" Paging\nwork "))
	equal(t, "an unused session is listed", len(must(client.Sessions(ctx, zettcode.SessionFilter{}))), 0)
	must(original.Prompt(ctx, "加上分页"))
	must(original.Aside(ctx, "by the way"))
	fork := must(original.Fork(ctx))
	must(fork.Prompt(ctx, "only in the fork"))

	names := func(query string) (all []string) {
		for _, info := range must(client.Sessions(ctx, zettcode.SessionFilter{Query: query})) {
			all = append(all, info.Name())
		}
		return all
	}
	equal(t, "search", fmt.Sprint(names("分页"), names("only")), "[Paging work (fork) Paging work] [Paging work (fork)]")
	var page bytes.Buffer
	check(t, original.Export(ctx, &page, zettcode.HTML))
	if holds(t, page.String(), "Paging work", "加上分页"); strings.Contains(page.String(), "by the way") || strings.Contains(page.String(), "only in") {
		t.Error("the export holds an aside or the fork")
	}
	check(t, client.DeleteSession(ctx, fork.ID()))
	equal(t, "after the delete", fmt.Sprint(names("")), "[Paging work]")
	ledger := must(client.UsageLedger(ctx))
	equal(t, "ledger", fmt.Sprint(ledger.Total.InputTokens, len(ledger.Sessions), ledger.Models[0].Key, len(ledger.Days)), "6000 2scripted1")
	for _, row := range must(original.UsageLedger(ctx)).Sessions {
		equal(t, "the split of "+row.Title, row.Spending != nil && len(row.Spending.Shares) > 0, row.Key == original.ID())
	}
}

func TestAnExportIsNotNamedAfterASideQuestion(t *testing.T) {
	session := newProject(t).open(with(scripted.New(scripted.Say("No."), scripted.Say("Done.")))).Session()
	must(session.Aside(t.Context(), "off the record"))
	must(session.Prompt(t.Context(), "add paging"))
	var page strings.Builder
	check(t, session.Export(t.Context(), &page, zettcode.Markdown))
	title, _, _ := strings.Cut(page.String(), "\n")
	equal(t, "title", title, "# add paging")
}

func TestTitlesComeOnceAndAChosenOneWins(t *testing.T) {
	for _, chosen := range []string{"", "Chosen"} {
		asked, release := make(chan struct{}, 9), make(chan struct{})
		model := scripted.Func(func(request providers.Request) scripted.Reply {
			if len(request.Tools) > 0 {
				return scripted.Say("ok")
			}
			asked <- struct{}{}
			return scripted.Reply{Text: "<think>\nHm.</think>\n\"Generated.\"\nand more", Hold: release, Usage: messages.Usage{OutputTokens: 3}}
		})
		session := newProject(t).open(with(model), zettcode.WithTitles()).Session()
		must(session.Prompt(t.Context(), "one"))
		must(session.Prompt(t.Context(), "two"))
		want := "Generated"
		if <-asked; chosen != "" {
			want = chosen
			check(t, session.Rename(chosen))
		}
		close(release)
		eventually(t, "the title's usage", func() bool { return must(session.Usage()).OutputTokens == 3 })
		equal(t, "title", must(session.Info()).Title, want)
		equal(t, "more calls", len(asked), 0)
	}
}

func TestAStoreThatFailsStopsTheRunAndLosesNoPrompt(t *testing.T) {
	p := newProject(t)
	p.store = filepath.Join(p.store, "blocked", "sessions")
	model := scripted.New(scripted.Say("ok"))
	client := p.open(with(model))
	check(t, os.WriteFile(filepath.Dir(p.store), nil, 0o600))
	result, err := client.Prompt(t.Context(), "precious")
	holds(t, fmt.Sprint(err), "session store", "set store")
	equal(t, "handed back", result.Unread[0].Text(), "precious")
	equal(t, "requests", len(model.Requests()), 0)

	check(t, os.Remove(filepath.Dir(p.store)))
	must(client.Prompt(t.Context(), "again"))
	equal(t, "history", fmt.Sprint(texts(lastRequest(model), messages.RoleUser)), "[again]")
}

func TestManyClientsAndSessionsRunAtOnce(t *testing.T) {
	const clients, sessions = 4, 10
	// No reply comes until every session has asked for one.
	var arrived, all sync.WaitGroup
	arrived.Add(clients * sessions)
	model := scripted.Func(func(request providers.Request) scripted.Reply {
		if len(request.Messages) > 1 {
			return echo(request)
		}
		arrived.Done()
		arrived.Wait()
		return shell("pwd")
	})
	store := t.TempDir()
	for range clients {
		p := newProject(t)
		client := p.open(with(model), zettcode.Configure(func(c *config.Config) { c.Store = store }))
		for range sessions {
			all.Go(func() { holds(t, must(must(client.NewSession()).Prompt(t.Context(), "where?")).Text, p.dir) })
		}
	}
	all.Wait()
}
