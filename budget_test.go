package zettcode_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// costing gives each reply a million tokens of output.
func costing(replies ...scripted.Reply) *scripted.Model {
	for i := range replies {
		replies[i].Usage = messages.Usage{OutputTokens: 1e6}
	}
	return scripted.New(replies...)
}

func withPrice(name string, price float64, provider providers.Provider) zettcode.Option {
	return zettcode.WithProvider(config.Model{Model: name, OutputPrice: price}, provider)
}

func runWithin(t *testing.T, client *zettcode.Client, request zettcode.Request) (zettcode.Result, error) {
	request.Prompt = "go"
	return zettcode.Wait(client.Session().Run(t.Context(), request))
}

func TestSubagentsShareTheRunsBudget(t *testing.T) {
	model := costing(delegate("", "child"), createFile("a"), createFile("b"), scripted.Say("Next run."))
	client := newProject(t).open(withPrice("m", 1, model))
	result, err := runWithin(t, client, zettcode.Request{MaxCost: 2.5})
	equal(t, "stop, cost and requests", fmt.Sprintln(result.Stop, result.Usage.Cost, len(model.Requests())), "max_cost 3 3\n")
	holds(t, fmt.Sprint(err), "the limit is 2.5")
	equal(t, "an answer that passes the limit", must(runWithin(t, client, zettcode.Request{MaxCost: 0.5})).Text, "Next run.")
}

func TestParallelSubagentsPassTheBudgetByOneRequestAtMost(t *testing.T) {
	t.Parallel()
	model := scripted.Func(func(request providers.Request) scripted.Reply {
		reply := scripted.Reply{Text: "Done.", Pace: 20 * time.Millisecond}
		if request.Messages[0].Text() == "go" {
			reply = delegate("", slices.Repeat([]string{"child"}, 6)...)
		}
		reply.Usage.OutputTokens = 1000
		return reply
	})
	client := newProject(t).open(zettcode.WithProvider(config.Model{Model: "m", OutputPrice: 1000, MaxOutputTokens: 1000}, model))
	result, _ := runWithin(t, client, zettcode.Request{MaxCost: 2.5})
	equal(t, "stop and cost", fmt.Sprintln(result.Stop, result.Usage.Cost), "max_cost 3\n")
}

func TestAFallbackSpendsTheSameBudget(t *testing.T) {
	spare := costing(createFile("a"), createFile("b"))
	client := newProject(t).open(withPrice("first", 1, costing(outOfQuota())), withPrice("spare", 10, spare))
	result, _ := runWithin(t, client, zettcode.Request{MaxCost: 10.5, FallbackModel: "spare"})
	equal(t, "stop, cost and requests", fmt.Sprintln(result.Stop, result.Usage.Cost, len(spare.Requests())), "max_cost 11 1\n")
}

func TestASummarySpendsTheBudget(t *testing.T) {
	steps := 0
	model := scripted.Func(func(request providers.Request) scripted.Reply {
		if len(request.Tools) == 0 {
			return scripted.Reply{Text: "So far.", Usage: messages.Usage{OutputTokens: 1e6}}
		}
		steps++
		reply := scripted.Call("fill", fmt.Sprintf(`{"bytes":%d}`, 4000+10*steps))
		reply.Usage.InputTokens = countTokens(request)
		return reply
	})
	client := newProject(t).open(zettcode.WithProvider(config.Model{Model: "small", ContextWindow: 16_000, OutputPrice: 1}, model), fill())
	result, _ := runWithin(t, client, zettcode.Request{MaxCost: 0.5, MaxIterations: 40})
	equal(t, "stop", result.Stop, messages.StopMaxCost)
}

func TestACostThatCannotBeCountedIsNotLimitedInSilence(t *testing.T) {
	unpriced, model := scripted.New(), costing(delegate(`,"model":"unpriced"`, "child"), scripted.Say("Done."))
	silent := scripted.New(createFile("a"), scripted.Say("Done."))
	client := newProject(t).open(withPrice("m", 1, model), withPrice("unpriced", 0, unpriced), withPrice("silent", 1, silent))
	for _, request := range []zettcode.Request{{MaxCost: 9, Model: "unpriced"}, {MaxCost: 9, FallbackModel: "unpriced"}} {
		_, err := runWithin(t, client, request)
		holds(t, fmt.Sprint(err), "unpriced has no price")
	}
	must(runWithin(t, client, zettcode.Request{MaxCost: 9}))
	holds(t, strings.Join(texts(lastRequest(model), messages.RoleTool), ""), "unpriced has no price")
	equal(t, "requests without a price", len(unpriced.Requests()), 0)

	_, err := runWithin(t, client, zettcode.Request{MaxCost: 9, Model: "silent"})
	holds(t, fmt.Sprint(err), "reports no token counts")
}

func TestARetrySpendsTheBudget(t *testing.T) {
	model := costing(scripted.Reply{}, scripted.Say("Done."))
	result, _ := runWithin(t, newProject(t).open(withPrice("m", 1, model)), zettcode.Request{MaxCost: 0.5})
	equal(t, "stop, cost and requests", fmt.Sprintln(result.Stop, result.Usage.Cost, len(model.Requests())), "max_cost 1 1\n")
}

func TestAConversationHasOneBudget(t *testing.T) {
	client := newProject(t).open(withPrice("m", 1, costing(scripted.Say("One."), createFile("a"))), withPrice("silent", 1, scripted.New(scripted.Say("One."))))
	d := converse(t, client, zettcode.Request{MaxCost: 1.1})
	d.inputs <- promptInput("", "first")
	skipTo[messages.Finished](d)
	d.inputs <- promptInput("", "second")
	holds(t, fmt.Sprint(skipTo[messages.Finished](d).Err), "2.0000 is spent, and the limit is 1.1.")

	d = converse(t, client, zettcode.Request{MaxCost: 9, Model: "silent"})
	d.inputs <- promptInput("", "first")
	skipTo[messages.Finished](d)
	d.inputs <- promptInput("", "second")
	close(d.inputs)
	equal(t, "without token counts", skipTo[messages.InputRejected](d).Code, messages.RejectedMaxCost)
}
