package zettcode_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/tools"
)

// countTokens is a provider's own count, which is denser than the agent's estimate.
func countTokens(request providers.Request) int {
	size := len(request.System)
	for _, tool := range request.Tools {
		size += len(tool.Description) + len(tool.Schema)
	}
	for _, message := range request.Messages {
		size += len(message.Text()) + 40*len(message.Calls())
	}
	return size * 10 / 33
}

var overflow = scripted.Reply{Err: &providers.Error{Kind: providers.KindOverflow, Message: "too long"}}

func fill() zettcode.Option {
	type size struct {
		Bytes int `json:"bytes"`
	}
	return zettcode.WithTools(tools.Func("fill", "Returns filler.", func(_ context.Context, s size) (string, error) {
		return strings.Repeat("some text ", s.Bytes/10), nil
	}))
}

func window(tokens int, provider providers.Provider) zettcode.Option {
	return zettcode.WithProvider(config.Model{Model: "small", ContextWindow: tokens}, provider)
}

func wholeText(request providers.Request) string {
	return strings.Join(texts(request, messages.RoleUser), "\n")
}

func TestALongRunStaysInsideItsWindow(t *testing.T) {
	t.Parallel()
	const steps, size, request = 2000, 20_000, "Rename «every» handler,\n  保持 the API <as is>."
	var step, summaries int
	model := scripted.Func(func(r providers.Request) scripted.Reply {
		tokens := countTokens(r)
		if tokens > size {
			t.Errorf("step %d has %d tokens", step, tokens)
		}
		if len(r.Tools) == 0 {
			summaries++
			return scripted.Say(strings.Repeat("progress ", 300))
		}
		if said := wholeText(r); !strings.Contains(said, request) || step > 0 && !strings.Contains(said, "write the docs") && !strings.Contains(spell(r), "write the docs") {
			t.Errorf("step %d has lost the request or the todos", step)
		}
		for _, result := range texts(r, messages.RoleTool) {
			if result == messages.Unanswered {
				t.Errorf("step %d has a call without its result", step)
			}
		}
		reply := scripted.Call("fill", fmt.Sprintf(`{"bytes":%d}`, 10+step*7919%1500))
		switch step++; step {
		case 1:
			reply = scripted.Call("todo_write", `{"todos":[{"content":"write the docs","status":"pending"}]}`)
		case 500, 501:
			for range 15 {
				reply = reply.And("fill", `{"bytes":45000}`)
			}
		case steps:
			reply = scripted.Say("finished")
		}
		reply.Usage.InputTokens = tokens
		return reply
	})
	client := newProject(t).open(window(size, model), fill(), zettcode.Configure(func(c *config.Config) { c.MaxIterations, c.Harness.TodoWrite = steps, true }))
	equal(t, "answer", must(client.Prompt(t.Context(), request)).Text, "finished")
	if stored := len(must(client.Session().History(t.Context()))); summaries < 20 || summaries > 150 || stored < 2*steps {
		t.Errorf("%d summaries, %d messages stored", summaries, stored)
	}
}

func TestARunGoesOnWhenTheWindowIsSmallerThanConfigured(t *testing.T) {
	for name, summary := range map[string]scripted.Reply{
		"the summary works": scripted.Say("summary"), "the summary fails": {Err: errors.New("down")}, "the summary overflows": overflow,
	} {
		t.Run(name, func(t *testing.T) {
			step := 0
			model := scripted.Func(func(r providers.Request) scripted.Reply {
				switch {
				case countTokens(r) > 8000:
					return overflow
				case len(r.Tools) == 0:
					return summary
				}
				holds(t, wholeText(r), "the request")
				if step++; step > 30 {
					return scripted.Say("finished")
				}
				return scripted.Call("fill", fmt.Sprintf(`{"bytes":%d}`, 6000+step))
			})
			equal(t, "answer", must(newProject(t).open(with(model), fill()).Prompt(t.Context(), "the request")).Text, "finished")
		})
	}
}

func TestAReplyThatAFullWindowCutsIsAskedForAgain(t *testing.T) {
	big := scripted.Call("fill", `{"bytes":9000}`)
	cut := scripted.Reply{Text: "Hel", Stop: messages.StopLength, Usage: messages.Usage{InputTokens: 8190, OutputTokens: 2}}
	model := scripted.New(big, big, cut, scripted.Say("Hello"))
	equal(t, "answer", must(newProject(t).open(with(model), fill()).Prompt(t.Context(), "go")).Text, "Hello")
	equal(t, "first message", lastRequest(model).Messages[0].Kind, messages.KindSummary)
}

func TestAPromptThatOverflowsDoesNotSpoilTheSession(t *testing.T) {
	client := newProject(t).open(with(scripted.Func(func(r providers.Request) scripted.Reply {
		if countTokens(r) > 8000 {
			return overflow
		}
		return scripted.Say("ok")
	})))
	_, err := client.Prompt(t.Context(), strings.Repeat("long ", 20_000))
	holds(t, fmt.Sprint(err), "too long")
	equal(t, "answer", must(client.Prompt(t.Context(), "short")).Text, "ok")
}

func TestCompactingOnRequestSurvivesAResume(t *testing.T) {
	p := newProject(t)
	var last atomic.Pointer[providers.Request]
	model := scripted.Func(func(r providers.Request) scripted.Reply {
		if last.Store(&r); len(r.Tools) == 0 {
			holds(t, r.System, "the schema")
			return scripted.Say("THE SUMMARY")
		}
		return scripted.Say(strings.Repeat("long answer ", 500))
	})
	client := p.open(with(model))
	if err := client.Session().Compact(t.Context(), ""); !errors.Is(err, zettcode.ErrNothingToCompact) {
		t.Error(err)
	}
	for i := range 8 {
		must(client.Prompt(t.Context(), fmt.Sprint("request ", i)))
	}
	before := must(client.Session().Context(t.Context()))
	check(t, client.Session().Compact(t.Context(), "the schema"))
	after, sum := must(client.Session().Context(t.Context())), 0
	for _, share := range after.Shares {
		sum += share.Tokens
	}
	if after.Tokens > before.Tokens/2 || sum != after.Tokens || after.CompactAt != 102_400 {
		t.Errorf("from %+v to %+v", before, after)
	}
	check(t, client.Close())

	again := p.open(with(model), zettcode.WithContinue())
	must(again.Prompt(t.Context(), "go on"))
	holds(t, wholeText(*last.Load()), "THE SUMMARY", "request 0", "request 7")
	equal(t, "the newest quarter of eight replies", len(texts(*last.Load(), messages.RoleAssistant)), 2)
	equal(t, "stored", len(must(again.Session().History(t.Context()))), 19)
}

func TestTheModelCanCompactItself(t *testing.T) {
	big := scripted.Call("fill", `{"bytes":9000}`)
	model := scripted.New(big, big, scripted.Call("compact_context", "{}"), scripted.Say("ok"))
	must(newProject(t).open(with(model), fill(), zettcode.Configure(func(c *config.Config) { c.Compaction.Self = true })).Prompt(t.Context(), "go"))
	holds(t, lastRequest(model).Messages[0].Text(), scripted.SideText)
}
