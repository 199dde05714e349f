// Package permission decides whether a tool call may run. [Decide] is the one place, and it is a pure
// function: an [Inspector] looks at the disk beforehand, and the caller asks the user afterwards.
package permission

import (
	"cmp"
	"strings"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
)

// Authority is what a session may do at one moment.
type Authority struct {
	Rights messages.Rights
	Grants messages.Grants
}

// Input is all that a verdict depends on.
type Input struct {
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
	// Rule names the rule that decided, for the log.
	Rule string
	// Reason tells the model why the call is denied, or the user why they are asked.
	Reason string
	// Path is the first path that needs approval, and Repeatable means that a grant can stand in for the approval.
	Path       string
	Repeatable bool
	// Confined means that the call's commands run in the sandbox.
	Confined bool
	// Limits adjust the sandbox for them.
	Limits sandbox.Limits
	// Rights are those that the call runs with.
	Rights messages.Rights
}

// Refuse returns the verdict that denies a call.
func Refuse(reason string) Verdict { return Verdict{Outcome: Deny, Reason: reason} }

// Approval returns what the user is asked about a call with this verdict.
func (v Verdict) Approval(access messages.Access) messages.Approval {
	approval := messages.Approval{Command: access.Command, Path: v.Path, Reason: v.Reason, Repeatable: v.Repeatable}
	// A yes to a host must not come to cover anything else.
	if len(access.Hosts) == 1 && !access.Changes() && len(access.Reads) == 0 {
		approval.Host = access.Hosts[0]
	}
	return approval
}

// Decide returns the verdict on a call.
func Decide(in Input) Verdict { return decide(rules, in) }

func decide(rules []rule, in Input) Verdict {
	verdict := decideAtLevel(rules, in)
	if in.Ceiling == "" || verdict.Outcome == Deny {
		return verdict
	}
	in.Authority = Authority{Rights: messages.Rights{Level: in.Ceiling}}
	return underCeiling(verdict, decideAtLevel(rules, in))
}

// decideAtLevel lets the first rule that denies decide. Otherwise the user hears the reason of every rule that asks.
func decideAtLevel(rules []rule, in Input) Verdict {
	// This also turns a level that is not known into deny.
	in.Rights = in.Rights.Lower(in.Rights)
	verdict := Verdict{Outcome: Allow, Rights: in.Rights, Confined: in.confined()}
	var reasons []string
	for _, rule := range rules {
		reason := rule.objection(in)
		switch {
		case reason == "":
		case rule.outcome == Deny:
			return Verdict{Outcome: Deny, Rule: rule.name, Reason: reason}
		case in.Rights.Level == messages.PermissionDeny:
			return Verdict{Outcome: Deny, Rule: rule.name, Reason: reason + " At the permission level deny, that is refused."}
		case in.Rights.Level != messages.PermissionFull:
			verdict.Repeatable = rule.repeatable && (len(reasons) == 0 || verdict.Repeatable)
			verdict.Outcome, verdict.Rule, reasons = Ask, cmp.Or(verdict.Rule, rule.name), append(reasons, reason)
		}
	}
	if verdict.Outcome == Allow {
		return verdict
	}
	verdict.Reason = strings.Join(reasons, " ")
	if len(in.Facts.Sensitive) > 0 {
		verdict.Path = in.Facts.Sensitive[0].Path
	}
	if Covers(in.Grants, verdict.Approval(in.Access)) {
		verdict.Outcome, verdict.Rule = Allow, "granted"
	}
	return verdict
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
		return Verdict{Outcome: Deny, Rule: own.Rule, Reason: "This worker allows only what its sandbox does. " + own.Reason}
	}
	verdict := parent
	if parent.Outcome == Allow {
		verdict = own
	}
	verdict.Rights, verdict.Confined = parent.Rights.Lower(own.Rights), parent.Confined || own.Confined
	if verdict.Outcome == Ask && verdict.Confined {
		verdict.Reason = "It runs in the sandbox."
	}
	return verdict
}
