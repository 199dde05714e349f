package zettcode_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// overHTTP returns the option for a model on a strict server, and fails the test if any request has a fault.
func overHTTP(t *testing.T, api string, script func(providers.Request) scripted.Reply) zettcode.Option {
	server := modeltest.Serve(script)
	t.Cleanup(func() {
		server.Close()
		equal(t, "faults", fmt.Sprint(server.Faults()), "[]")
	})
	return zettcode.Configure(func(c *config.Config) { c.Models = []config.Model{server.Model(api)} })
}

func TestACallInARefusedReplyDoesNotRun(t *testing.T) {
	for api, reason := range map[string]string{modeltest.Chat: "content_filter", modeltest.Responses: "content_filter", modeltest.Anthropic: "cyber: The script declines."} {
		refused := scripted.Reply{Text: "Writing.", Stop: messages.StopRefused, Usage: messages.Usage{InputTokens: 9}}.And("write_file", `{"path":"a","content":"x"}`)
		p, model := newProject(t), scripted.New(refused, scripted.Say("ok"))
		client := p.open(overHTTP(t, api, model.Next))
		result, err := client.Prompt(t.Context(), "go")
		equal(t, "stop", result.Stop, messages.StopRefused)
		equal(t, "tokens", result.Usage.InputTokens, 9)
		holds(t, fmt.Sprint(err), reason)
		_, err = os.Stat(filepath.Join(p.dir, "a"))
		equal(t, "the file is missing", os.IsNotExist(err), true)

		must(client.Prompt(t.Context(), "something else"))
		equal(t, "replies that the model sees", len(texts(lastRequest(model), messages.RoleAssistant)), 0)
	}
}

func badRequest(message string) scripted.Reply {
	return scripted.Reply{Err: &providers.Error{Kind: providers.KindBadRequest, Message: message}}
}

func TestAStatedWindowHoldsForLaterRuns(t *testing.T) {
	for _, api := range modeltest.APIs {
		var rejected atomic.Int32
		client := newProject(t).open(overHTTP(t, api, func(r providers.Request) scripted.Reply {
			tokens := countTokens(r)
			if tokens > 16_000 {
				rejected.Add(1)
				return badRequest(fmt.Sprintf("prompt token count of %d exceeds the limit of 16000", tokens))
			}
			return scripted.Reply{Text: "ok", Usage: messages.Usage{InputTokens: tokens}}
		}))
		events := watch(t, client.Session())
		for range 25 {
			must(client.Prompt(t.Context(), strings.Repeat("word ", 1000)))
		}
		equal(t, "rejected requests", rejected.Load(), 1)
		notice, _ := until[messages.Notice](events)
		holds(t, notice.Text, "context_window = 16000")
	}
}

func TestAnErrorThatMayBeAnOverflowGetsOneCompaction(t *testing.T) {
	const words = "no room for these tokens"
	refuse, ok := badRequest(words), scripted.Say("ok")
	for name, c := range map[string]struct {
		summary, afterwards scripted.Reply
		err                 string
		summaries           int
	}{
		"it helps":          {ok, ok, "<nil>", 1},
		"it does not":       {ok, refuse, words, 1},
		"the summary fails": {badRequest("no"), ok, words, 0},
	} {
		t.Run(name, func(t *testing.T) {
			model := scripted.New(ok, ok, ok, refuse, c.afterwards, ok)
			client := newProject(t).open(overHTTP(t, modeltest.Chat, func(r providers.Request) scripted.Reply {
				if len(r.Tools) == 0 {
					return c.summary
				}
				return model.Next(r)
			}))
			for range 3 {
				must(client.Prompt(t.Context(), strings.Repeat("word ", 8000)))
			}
			_, err := client.Prompt(t.Context(), strings.Repeat("word ", 8000))
			holds(t, fmt.Sprint(err), c.err)
			summaries := slices.DeleteFunc(must(client.Session().History(t.Context())), func(m *messages.Message) bool { return m.Kind != messages.KindSummary })
			equal(t, "summaries", len(summaries), c.summaries)
		})
	}
}

func TestFailedAttemptsArePaidForAndDoNotFillTheWindow(t *testing.T) {
	t.Parallel()
	for _, api := range modeltest.APIs {
		usage := messages.Usage{InputTokens: 10_000, OutputTokens: 5}
		model := scripted.New(scripted.Reply{Stop: "error", Usage: usage}, scripted.Reply{Text: "ok", Usage: usage})
		client := newProject(t).open(overHTTP(t, api, model.Next))
		equal(t, "tokens paid for", must(client.Prompt(t.Context(), "go")).Usage.TotalTokens(), 20_010)
		equal(t, "thousands in the window", must(client.Session().Context(t.Context())).Tokens/1000, 10)
	}
}

func TestThinkingSurvivesACompactionAndTwoResumes(t *testing.T) {
	var turn int
	var thoughts string
	p, claude := newProject(t), overHTTP(t, modeltest.Anthropic, func(r providers.Request) scripted.Reply {
		if len(r.Tools) == 0 {
			return scripted.Say("summary")
		}
		thoughts = ""
		for _, message := range r.Messages {
			thoughts += message.Reasoning()
		}
		turn++
		return scripted.Reply{Reasoning: fmt.Sprintf("(%d)", turn), Text: strings.Repeat("long answer ", 500)}
	})
	client := p.open(claude)
	for range 8 {
		must(client.Prompt(t.Context(), "go"))
	}
	check(t, client.Session().Compact(t.Context(), ""))
	for _, want := range []string{"", "(9)", "(9)(10)"} {
		must(client.Prompt(t.Context(), "go on"))
		equal(t, "thinking sent back", thoughts, want)
		check(t, client.Close())
		client = p.open(claude, zettcode.WithContinue())
	}
}
