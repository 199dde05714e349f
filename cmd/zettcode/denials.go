package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

var errDenied = errors.New("nothing was done, since the model stopped at a denied call. Allow that call, or change the prompt")

// callLog tells a run that gave up at a denial from one that found another way.
type callLog struct {
	// acting has the ids of the calls that may have an effect, and latest those of the last reply that made calls.
	acting, latest []string
}

func (l *callLog) add(event zettcode.Event) {
	switch event := event.(type) {
	case messages.Replied:
		if len(event.Message.Calls()) > 0 {
			l.latest = nil
		}
	case messages.ToolStarted:
		l.latest = append(l.latest, event.Call.ID)
		if !slices.Contains([]messages.ToolKind{messages.ToolRead, messages.ToolSearch, messages.ToolFetch, messages.ToolThink}, event.Call.Action.Kind) {
			l.acting = append(l.acting, event.Call.ID)
		}
	case messages.ToolFinished:
		if !event.Ran() {
			l.acting = slices.DeleteFunc(l.acting, func(id string) bool { return id == event.CallID })
		}
	}
}

// gaveUp reports whether the model answered right after a denial, and had only read until then.
func (l *callLog) gaveUp(result messages.Result) bool {
	isDenied := func(id string) bool {
		return slices.ContainsFunc(result.Denied, func(denial messages.Denial) bool { return denial.CallID == id })
	}
	// A command counts as denied if its host was.
	acted := len(result.FilesChanged) > 0 || slices.ContainsFunc(l.acting, func(id string) bool { return !isDenied(id) })
	return result.Stop == messages.StopDone && !acted && slices.ContainsFunc(l.latest, isDenied)
}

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
