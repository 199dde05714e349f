package zettcode_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestACheckSendsACallItsResultAndASecondTurn(t *testing.T) {
	for _, api := range modeltest.APIs {
		server := modeltest.Serve(func(request providers.Request) scripted.Reply {
			reply := scripted.New().Next(request)
			reply.Usage = messages.Usage{InputTokens: 3000, OutputTokens: 5, CacheReadTokens: 1000 * (len(texts(request, messages.RoleAssistant)))}
			return reply
		})
		defer server.Close()
		p := newProject(t)
		p.write("AGENTS.md", "private instructions")
		row := must(p.open(zettcode.WithModels(server.Model(api)), zettcode.WithEffort("high")).CheckModels(t.Context()))[0]
		equal(t, api, fmt.Sprint(row.OK, row.CacheHit, row.Warning, server.Faults(), len(server.Requests())), "true true[] 3")
		holds(t, row.Detail, "2.0k of 3.0k tokens from the cache")
		body := server.Requests()[2].Body
		last := must(modeltest.Decode(api, body))
		equal(t, "results", fmt.Sprint(texts(last, messages.RoleTool)), "[OK]")
		holds(t, string(body), "run_shell", "edit_file", `"high"`)
		equal(t, "anything of the workspace", strings.Contains(string(body), "private instructions") || strings.Contains(string(body), p.dir), false)
	}
}

func TestACheckFailsWhenARunWould(t *testing.T) {
	server := modeltest.Serve(scripted.New().Next)
	defer server.Close()
	server.RefuseToolsOnChat()
	client := newProject(t).open(zettcode.WithModels(server.Model(modeltest.Chat), server.Model(modeltest.Responses)))
	_, err := client.Prompt(t.Context(), "go")
	rows := must(client.CheckModels(t.Context()))
	equal(t, "chat and responses", fmt.Sprint(rows[0].OK, rows[1].OK), "false true")
	holds(t, fmt.Sprint(err), "responses_api = true")
	holds(t, rows[0].Detail, "responses_api = true")
	holds(t, rows[1].Detail, "no cache hit")

	for name, messageCount := range map[string]int{"a result": 3, "a second turn": 5} {
		picky := scripted.Func(func(request providers.Request) scripted.Reply {
			if len(request.Messages) == messageCount {
				return scripted.Reply{Err: fmt.Errorf("refused %s", name)}
			}
			return scripted.New().Next(request)
		})
		row := must(newProject(t).open(with(picky)).CheckModels(t.Context()))[0]
		equal(t, name, fmt.Sprint(row.OK, " ", row.Detail), "false refused "+name)
	}
	row := must(newProject(t).open(with(scripted.Func(func(providers.Request) scripted.Reply { return scripted.Say("no") }))).CheckModels(t.Context()))[0]
	holds(t, fmt.Sprint(row.OK, " ", row.Warning), "true It did not call the tool")
}
