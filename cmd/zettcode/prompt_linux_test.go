package main

import (
	"fmt"
	"testing"

	"github.com/zettcode/zettcode/providers/scripted"
)

func TestRunWaitsForASlowCommandOfItsPipeline(t *testing.T) {
	u := newUser(t)
	model := u.script(scripted.Say("ok"))
	p := u.command()
	p.Path, p.Args = "/bin/sh", []string{"sh", "-c", fmt.Sprintf(`(sleep %.0f; echo FAIL) | "$0" run "fix this"`, stdinTimeout.Seconds()+1), p.Path}
	p.expect(0)
	if got := lastText(model); got != "fix this\n\nFAIL\n" {
		t.Errorf("the model got %q", got)
	}
}
