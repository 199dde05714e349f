package permission

import (
	"strings"

	"github.com/zettcode/zettcode/messages"
)

// rule is one ground to deny a call, or to ask about it.
type rule struct {
	name string
	// A rule that asks does not apply at the level full, and denies at the level deny.
	outcome Outcome
	// repeatable lets a grant stand in for the approval.
	repeatable bool
	// objection returns the reason, or nothing if the rule does not apply.
	objection func(Input) string
}

// rules has those that deny first. A call that no rule objects to is allowed.
var rules = []rule{
	{name: "workspace gone", outcome: Deny, objection: func(in Input) string {
		a := in.Access
		return when(in.Facts.MissingWorkspace != "" && (len(a.Reads)+len(a.Writes) > 0 || a.Command != "" || a.Undeclared),
			"The workspace "+in.Facts.MissingWorkspace+" is gone: it was deleted, moved or unmounted. Stop, and tell the user.")
	}},
	{name: "session store", outcome: Deny, objection: func(in Input) string {
		return when(in.Facts.Store, "That is zettcode's live session store, which a file tool would damage.")
	}},
	{name: "read-only run", outcome: Deny, objection: func(in Input) string {
		return when(in.Rights.ReadOnly && in.Access.Changes(), "This run may only read, so the call did not run. Answer from what you can read.")
	}},
	{name: "commands off", outcome: Deny, objection: func(in Input) string {
		return when(in.runsAt(messages.PermissionDeny),
			"Commands are switched off here (permission: deny). Go on with the file tools, and tell the user what they should run.")
	}},
	{name: "plan mode", outcome: Deny, objection: func(in Input) string {
		if in.Facts.ReadOnlyCommand {
			in.Access.Command = ""
		}
		return when(in.Rights.Plan && in.Access.Changes(),
			"Plan mode is on, so nothing may be changed, and only commands that plainly just read can run. Finish the plan and present it; the user will accept it or not.")
	}},

	{name: "sensitive path", outcome: Ask, objection: func(in Input) string {
		reasons := make([]string, len(in.Facts.Sensitive))
		for i, path := range in.Facts.Sensitive {
			reasons[i] = path.Reason
		}
		return strings.Join(reasons, " ")
	}},
	{name: "undeclared", outcome: Ask, objection: func(in Input) string {
		return when(in.Access.Undeclared, "The tool does not say what it changes or runs.")
	}},
	{name: "network", outcome: Ask, objection: func(in Input) string {
		return when(len(in.Access.Hosts) > 0, "It connects to "+strings.Join(in.Access.Hosts, ", ")+".")
	}},
	{name: "command", outcome: Ask, repeatable: true, objection: func(in Input) string {
		return when(in.runsAt(messages.PermissionAsk), "It runs with your rights, outside any sandbox.")
	}},
	{name: "leaves the sandbox", outcome: Ask, objection: func(in Input) string {
		return when(in.runsAt(messages.PermissionSafe) && in.Access.Unconfined, "The model asks to run it outside the sandbox, with your rights.")
	}},
	{name: "no sandbox", outcome: Ask, repeatable: true, objection: func(in Input) string {
		return when(in.runsAt(messages.PermissionSafe) && !in.Access.Unconfined && !in.Facts.Sandbox && !in.Facts.ReadOnlyCommand,
			"There is no sandbox here, so it runs with your rights.")
	}},
}

func (in Input) runsAt(level messages.Permission) bool {
	return in.Access.Command != "" && in.Rights.Level == level
}

func when(applies bool, reason string) string {
	if applies {
		return reason
	}
	return ""
}
