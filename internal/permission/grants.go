package permission

import (
	"slices"

	"github.com/zettcode/zettcode/messages"
)

// Covers reports whether the user has given this approval ahead.
func Covers(grants messages.Grants, approval messages.Approval) bool {
	if approval.Host != "" {
		return slices.Contains(grants.Hosts, approval.Host)
	}
	return approval.Repeatable && (grants.RestOfRun || approval.Job == 0 && slices.Contains(grants.Commands, approval.Command))
}

// Grant returns the grants after a decision on an approval, and what the decision counts as: one that was not on offer is [messages.Allow].
func Grant(grants messages.Grants, approval messages.Approval, decision messages.Decision) (messages.Grants, messages.Decision) {
	// Events share the old lists, so these are copied.
	switch {
	case decision == messages.Deny, decision == messages.AllowAlways && len(approval.Rules) > 0:
	case decision == messages.AllowRun && approval.Repeatable:
		grants.RestOfRun = true
	case decision == messages.AllowCommand && approval.Repeatable && approval.Job == 0:
		grants.Commands = append(slices.Clip(grants.Commands), approval.Command)
	default:
		decision = messages.Allow
	}
	if approval.Host != "" && decision == messages.Allow {
		grants.Hosts = append(slices.Clip(grants.Hosts), approval.Host)
	}
	grants.WithoutUndo = grants.WithoutUndo || approval.WithoutUndo && decision != messages.Deny
	return grants, decision
}
