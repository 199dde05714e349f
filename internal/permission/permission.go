// Package permission decides whether a tool call may run. [Decide] is the one place, and it is a pure
// function: an [Inspector] looks at the disk beforehand, and the caller asks the user afterwards.
package permission

import (
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
)

// Authority is what a session may do at one moment.
type Authority struct {
	Rights messages.Rights
	Grants messages.Grants
	Rules  rules.Set
}

// Input is all that a verdict depends on.
type Input struct {
	// Tool is empty for a connection that a running command makes.
	Tool   string
	Access messages.Access
	Facts  Facts
	Authority
	// Ceiling is a worker's own level, which nothing that its parent says can lift. It is empty elsewhere.
	Ceiling messages.Permission
}

// Outcome is what happens to a call.
type Outcome string

// The outcomes. Only [Allow], and [Ask] once it is approved, let a call run.
const (
	Deny  Outcome = "deny"
	Ask   Outcome = "ask"
	Allow Outcome = "allow"
)

// Verdict is the decision on a call.
type Verdict struct {
	Outcome Outcome
	// Check names the check that decided, for the log.
	Check string
	// Reason tells the model why the call is denied, or the user why they are asked.
	Reason string
	// Path is the first path that needs approval, and Repeatable means that a grant can stand in for the approval.
	Path       string
	Repeatable bool
	// EachCall means that the question is about the call, whichever host it names.
	EachCall bool
	// WithoutUndo means that the user is told that commands cannot be undone.
	WithoutUndo bool
	// Offer is rules that would allow the call from now on.
	Offer []string
	// Confined means that the call's commands run in the sandbox.
	Confined bool
	// Limits adjust the sandbox for them.
	Limits sandbox.Limits
	// Backup is the files that no snapshot covers, which the call's checkpoint must copy.
	Backup []string `json:"-"`
	// Authority is what the call runs with. It does not travel: each machine has its own.
	Authority `json:"-"`
}

// Refuse returns the verdict that denies a call.
func Refuse(reason string) Verdict { return Verdict{Outcome: Deny, Reason: reason} }

// Asking returns the verdict with one more reason to ask, which no grant or rule settles. A denial stays.
func (v Verdict) Asking(reason string) Verdict {
	if v.Outcome == Deny {
		return v
	}
	v.Outcome, v.Reason = Ask, strings.TrimSpace(strings.TrimSuffix(reason, ".")+". "+v.Reason)
	v.Repeatable, v.EachCall, v.Offer = false, true, nil
	return v
}

// Approval returns what the user is asked about a call with this verdict.
func (v Verdict) Approval(access messages.Access) messages.Approval {
	approval := messages.Approval{
		Command: access.Command, Job: access.Job, URL: access.URL, Path: v.Path,
		Reason: v.Reason, Repeatable: v.Repeatable, WithoutUndo: v.WithoutUndo, Rules: v.Offer,
	}
	// A yes to a host must not come to cover anything else.
	if len(access.Hosts) == 1 && !access.Changes() && len(access.Reads) == 0 && !v.EachCall {
		approval.Host = access.Hosts[0]
	}
	return approval
}

// Decide returns the verdict on a call.
func Decide(in Input) Verdict { return decide(checks, in) }

func decide(checks []check, in Input) Verdict {
	verdict := decideAtLevel(checks, in)
	if in.Ceiling == "" || verdict.Outcome == Deny {
		return verdict
	}
	in.Authority = Authority{Rights: messages.Rights{Level: in.Ceiling}}
	in.Facts.CommandAllowed, in.Facts.AskRule, in.Facts.DoubtfulRule = false, "", ""
	return underCeiling(verdict, decideAtLevel(checks, in))
}

// decideAtLevel lets the first check that denies decide. Otherwise the user hears the reason of every check that asks.
func decideAtLevel(checks []check, in Input) Verdict {
	// This also turns a level that is not known into deny.
	in.Rights = in.Rights.Lower(in.Rights)
	verdict := Verdict{Outcome: Allow, Authority: in.Authority, Confined: in.confined(), Limits: in.Facts.Limits}
	var asking []check
	var reasons []string
	for _, check := range checks {
		reason := check.objection(in)
		switch level := in.Rights.Level; {
		case reason == "":
		case check.outcome == Deny:
			return Verdict{Outcome: Deny, Check: check.name, Reason: reason}
		case level == messages.PermissionDeny && !check.everyLevel:
			return Verdict{Outcome: Deny, Check: check.name, Reason: reason + " At the permission level deny, that is refused."}
		case level != messages.PermissionFull || check.everyLevel:
			asking, reasons = append(asking, check), append(reasons, reason)
		}
	}
	if len(asking) == 0 {
		return verdict
	}
	verdict.Outcome, verdict.Check, verdict.Reason = Ask, asking[0].name, strings.Join(reasons, " ")
	verdict.Repeatable, verdict.Offer = !slices.ContainsFunc(asking, func(c check) bool { return !c.repeatable }), offer(asking, in)
	verdict.EachCall = in.Facts.ToolAsked
	verdict.WithoutUndo = slices.ContainsFunc(asking, func(c check) bool { return c.name == checkNoUndo })
	if paths := slices.Concat(in.Access.Writes, in.Access.Reads); len(paths) > 0 && in.Facts.AskRule != "" {
		verdict.Path = paths[0]
	}
	if len(in.Facts.Sensitive) > 0 {
		verdict.Path = in.Facts.Sensitive[0].Path
	}
	if Covers(in.Grants, verdict.Approval(in.Access)) {
		verdict.Outcome, verdict.Check = Allow, "granted"
	}
	return verdict
}

// offer returns rules only if they would settle every check that asks.
func offer(asking []check, in Input) (all []string) {
	for _, check := range asking {
		if check.offer == nil {
			return nil
		}
		some := check.offer(in)
		if len(some) == 0 || slices.Contains(some, "") {
			return nil
		}
		all = append(all, some...)
	}
	return slices.Compact(all)
}

func (in Input) confined() bool {
	return in.Rights.Level == messages.PermissionSafe && in.Facts.Sandbox && !in.Access.Unconfined
}

// underCeiling gives a call all that either the parent's verdict or the worker's own demands.
func underCeiling(parent, own Verdict) Verdict {
	switch {
	case own.Outcome == Deny:
		return own
	case own.Outcome == Ask && own.Rights.Level == messages.PermissionSafe:
		// No approval of the parent's lifts the worker's sandbox.
		return Verdict{Outcome: Deny, Check: own.Check, Reason: "This worker allows only what its sandbox does. " + own.Reason}
	}
	verdict := parent
	if parent.Outcome == Allow {
		verdict = own
	}
	verdict.Limits, verdict.Rules = parent.Limits, parent.Rules
	verdict.Rights, verdict.Confined = parent.Rights.Lower(own.Rights), parent.Confined || own.Confined
	if verdict.Outcome == Ask && verdict.Confined {
		verdict.Reason = "It runs in the sandbox."
	}
	return verdict
}
