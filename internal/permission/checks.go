package permission

import (
	"cmp"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/messages"
)

// check is one ground to deny a call, or to ask about it.
type check struct {
	name string
	// A check that asks does not apply at the level full and denies at the level deny, unless it is for everyLevel.
	outcome    Outcome
	everyLevel bool
	// repeatable lets a grant stand in for the approval.
	repeatable bool
	// objection returns the reason, or nothing if the check does not apply.
	objection func(Input) string
	// offer returns allow rules that would settle the check. It may be nil.
	offer func(Input) []string
}

// checks has those that deny first. A call that no check objects to is allowed.
var checks = []check{
	{name: "workspace gone", outcome: Deny, objection: func(in Input) string {
		a := in.Access
		return when(in.Facts.MissingWorkspace != "" && (len(a.Reads)+len(a.Writes) > 0 || a.Command != "" || a.Undeclared),
			"The workspace "+in.Facts.MissingWorkspace+" is gone: it was deleted, moved or unmounted. Stop, and tell the user.")
	}},
	{name: "session store", outcome: Deny, objection: func(in Input) string {
		return when(in.Facts.Store, "That is zettcode's live session store, which a file tool would damage.")
	}},
	{name: "deny rule", outcome: Deny, objection: func(in Input) string {
		return when(in.Facts.DenyRule != "", "The user's rule "+in.Facts.DenyRule+" denies this. Do not get round it; go on without it, or tell the user.")
	}},
	{name: "denied file in a search", outcome: Deny, objection: func(in Input) string {
		return when(in.Facts.SearchedRule != "", "It would read "+in.Facts.SearchedPath+", and the user's rule "+in.Facts.SearchedRule+
			" denies this. Search with the grep tool, which skips such files, or leave them out with grep's --exclude and --exclude-dir.")
	}},
	{name: "read-only run", outcome: Deny, objection: func(in Input) string {
		return when(in.Rights.ReadOnly && in.Access.Changes(), "This run may only read, so the call did not run. Answer from what you can read.")
	}},
	{name: "commands off", outcome: Deny, objection: func(in Input) string {
		return when(in.runsAt(messages.PermissionDeny),
			"Commands are switched off here (permission: deny). Go on with the file tools, and tell the user what they should run.")
	}},
	{name: "plan mode", outcome: Deny, objection: func(in Input) string {
		if in.Facts.ReadOnlyCommand || in.confined() && in.Facts.Limits.ReadOnlyWorkspace {
			in.Access.Command = ""
		}
		return when(in.Rights.Plan && in.Access.Changes(),
			"Plan mode is on, so nothing may be changed, and outside a sandbox only commands that plainly just read can run. Finish the plan and present it; the user will accept it or not.")
	}},

	{name: "ask rule", outcome: Ask, everyLevel: true, objection: func(in Input) string {
		return when(in.Facts.AskRule != "", "Your rule "+in.Facts.AskRule+" asks about it.")
	}},
	{name: "doubtful rule", outcome: Ask, everyLevel: true, objection: func(in Input) string {
		return when(in.Facts.DoubtfulRule != "" && in.Facts.AskRule == "", "Its syntax does not show whether it comes under your rule "+in.Facts.DoubtfulRule+".")
	}},
	{name: "sensitive path", outcome: Ask, offer: offerDirectories, objection: func(in Input) string {
		reasons := make([]string, len(in.Facts.Sensitive))
		for i, path := range in.Facts.Sensitive {
			reasons[i] = path.Reason
		}
		return strings.Join(reasons, " ")
	}},
	{name: "undeclared", outcome: Ask, offer: offerTool, objection: func(in Input) string {
		return when(in.Access.Undeclared && !in.Facts.ToolAllowed, "The tool does not say what it changes or runs.")
	}},
	{name: "destructive", outcome: Ask, offer: offerTool, objection: func(in Input) string {
		return when(in.Access.Destructive && !in.Facts.ToolAllowed, "The tool says that it can destroy data.")
	}},
	{name: "network", outcome: Ask, offer: offerHosts, objection: func(in Input) string {
		return when(len(in.Facts.Hosts) > 0 && !in.Access.OwnServer,
			"It connects to "+strings.Join(in.Facts.Hosts, ", ")+when(in.Facts.PrivateHost, ", on this machine or your own network")+".")
	}},
	{name: "command", outcome: Ask, repeatable: true, offer: offerCommands, objection: func(in Input) string {
		reason := cmp.Or(when(in.Access.Job != 0, "Input to a running program can do whatever a command can."), "It runs with your rights, outside any sandbox.")
		return when(in.runsAt(messages.PermissionAsk) && !in.Facts.CommandAllowed, reason)
	}},
	{name: "leaves the sandbox", outcome: Ask, objection: func(in Input) string {
		reason := cmp.Or(when(in.Access.Job != 0, "The job runs outside the sandbox, with your rights."), "The model asks to run it outside the sandbox, with your rights.")
		return when(in.runsAt(messages.PermissionSafe) && in.Access.Unconfined, reason)
	}},
	{name: "no sandbox", outcome: Ask, repeatable: true, offer: offerCommands, objection: func(in Input) string {
		return when(in.reliesOnSandbox() && !in.Facts.Sandbox, "There is no sandbox here, so it runs with your rights.")
	}},
	{name: "sandbox falls short", outcome: Ask, repeatable: true, offer: offerCommands, objection: func(in Input) string {
		return when(in.reliesOnSandbox(), in.Facts.Shortfall)
	}},
	{name: "irreplaceable", outcome: Ask, objection: func(in Input) string {
		return when(len(in.Facts.Irreplaceable) > 0 && !in.Facts.ToolAllowed && (!in.Facts.CommandAllowed || in.Facts.ByWildcard),
			"It may delete, overwrite or move files that undo cannot bring back: "+plain.Line(plain.List(in.Facts.Irreplaceable), 300)+".")
	}},
	{name: checkNoUndo, outcome: Ask, offer: offerCommands, objection: func(in Input) string {
		return when(in.ReliesOnUndo() && in.Facts.NoUndo != "", "Commands cannot be undone here: "+in.Facts.NoUndo+". A yes holds for the rest of the session.")
	}},
}

const checkNoUndo = "no undo"

// MayDestroy reports whether the verdict depends on [Facts.Irreplaceable], which can take a while to find out.
func (in Input) MayDestroy() bool {
	guards := in.Facts.Sandbox || in.Rights.Level != messages.PermissionFull && !in.runsAt(messages.PermissionDeny)
	return guards && in.Access.Changes() && !in.Facts.ReadOnlyCommand
}

// ReliesOnUndo reports whether the verdict depends on [Facts.NoUndo], which can take a while to find out.
func (in Input) ReliesOnUndo() bool {
	return in.reliesOnSandbox() && !in.Rights.Plan && !in.Grants.WithoutUndo
}

func (in Input) reliesOnSandbox() bool {
	return in.runsAt(messages.PermissionSafe) && !in.Access.Unconfined && !in.Facts.ReadOnlyCommand && !in.Facts.CommandAllowed
}

func offerCommands(in Input) []string { return in.Facts.CommandOffer }

func offerTool(in Input) []string {
	if strings.Contains(in.Tool, "__") {
		return []string{"mcp__" + in.Tool}
	}
	return []string{in.Tool}
}

func offerHosts(in Input) (offer []string) {
	for _, host := range in.Facts.Hosts {
		offer = append(offer, rules.OfferHost(host))
	}
	return offer
}

func offerDirectories(in Input) (offer []string) {
	for _, path := range in.Facts.Sensitive {
		offer = append(offer, path.Offer)
	}
	return offer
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
