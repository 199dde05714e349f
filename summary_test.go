package zettcode_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestASummaryIsWrittenInPiecesOrWithoutAModel(t *testing.T) {
	for want, summary := range map[string]scripted.Reply{"the model's note": scripted.Say("the model's note"), "some text": {Err: errors.New("down")}} {
		step, first := 0, ""
		model := scripted.Func(func(r providers.Request) scripted.Reply {
			switch {
			case len(r.Tools) == 0 && countTokens(r) > 5000:
				return overflow
			case len(r.Tools) == 0:
				return summary
			}
			first = r.Messages[0].Text()
			if step++; step > 300 {
				return scripted.Say("finished")
			}
			return scripted.Call("fill", fmt.Sprintf(`{"bytes":%d}`, 390+step%20))
		})
		client := newProject(t).open(window(30_000, model), fill())
		must(client.Prompt(t.Context(), "go"))
		if !strings.Contains(first, want) {
			t.Errorf("no %q in %.300s", want, first)
		}
	}
}

func TestPlanModeExtendsTheEarlierRequest(t *testing.T) {
	model := scripted.New(scripted.Say("1"), scripted.Say("2"), scripted.Say("3"))
	client, previous := newProject(t).open(with(model)), ""
	for _, plan := range []bool{false, true, false} {
		check(t, client.Session().UsePlan(plan))
		must(client.Prompt(t.Context(), "go"))
		sent := spell(lastRequest(model))
		equal(t, "extends the one before", strings.HasPrefix(sent, previous), true)
		previous = sent
	}
}
