package main

import (
	"fmt"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestRunWaitsOnlyForACommandThatFeedsIt(t *testing.T) {
	u := newUser(t)
	u.serve(modeltest.Chat, func(request providers.Request) scripted.Reply {
		return scripted.Say(fmt.Sprintf("%q", request.Messages[0].Text()))
	})
	const waited, wentOn = `"fix\n\nFAIL\n"`, `"fix"`
	// The command is silent until the run has made a note about that.
	const prelude = `exec 2>log.$$; trap 'cat log.$$' EXIT; silent() { until grep -q stdin log.$$; do sleep 0.05; done; }; `
	runs := map[*process][]string{}
	for script, want := range map[string][]string{
		`(silent; echo FAIL) | "$0" run fix`:                     {waited, "Waiting for the input"},
		`(silent; echo FAIL >&2) 2>&1 >/dev/null | "$0" run fix`: {waited},
		`(silent; echo FAIL) | timeout 600 "$0" run fix`:         {waited},
		`"$0" run fix < <(silent; echo FAIL)`:                    {waited},
		`exec < <(silent; echo FAIL); "$0" run fix`:              {wentOn, "No input arrived"},
	} {
		p := u.command()
		p.Path, p.Args = "/bin/bash", []string{"bash", "-c", prelude + script, p.Path}
		u.check(p.Start())
		runs[p] = want
	}
	for p, want := range runs {
		p.expect(0, want...)
	}
}
