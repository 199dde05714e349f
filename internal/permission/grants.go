package permission

import (
	"slices"

	"github.com/zettcode/zettcode/messages"
)

// Covers reports whether the user has given this approval ahead.
func Covers(grants messages.Grants, approval messages.Approval) bool {
	return approval.Repeatable && (grants.RestOfRun || slices.Contains(grants.Commands, approval.Command))
}

// Grant returns the grants after a decision on an approval, and what the decision counts as.
func Grant(grants messages.Grants, approval messages.Approval, decision messages.Decision) (messages.Grants, messages.Decision) {
	switch {
	case decision != messages.AllowRun && decision != messages.AllowCommand:
	case !approval.Repeatable:
		decision = messages.Allow
	case decision == messages.AllowRun:
		grants.RestOfRun = true
	default:
		// Events share the old list.
		grants.Commands = append(slices.Clip(grants.Commands), approval.Command)
	}
	return grants, decision
}
