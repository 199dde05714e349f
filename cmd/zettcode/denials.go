package main

import (
	"cmp"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// noteDenied also says why the call asked, and what would let the next run go ahead.
func noteDenied(request messages.Approval, level messages.Permission) {
	notef("Denied, since nobody is here to approve it: %s", cell(cmp.Or(request.Host, request.Path, request.Command, request.Tool)))
	if request.Reason != "" {
		notef("%s", plain.Line(request.Reason, 400))
	}
	for _, rule := range request.Rules {
		notef("To allow it, add --allow %s", plain.Line(bash.Quote(rule), 400))
	}
	if request.Command != "" && level == zettcode.Ask {
		notef("With --permission safe, commands run unattended in a sandbox.")
	}
}

// noteDenials counts those of a run.
func noteDenials(denied []messages.Denial) {
	if len(denied) == 0 {
		return
	}
	subjects := make([]string, len(denied))
	for i, denial := range denied {
		subjects[i] = cmp.Or(denial.Subject, denial.Tool)
	}
	notef("Denied %s: %s", plain.Count(len(denied), "call"), firstFew(subjects))
}
