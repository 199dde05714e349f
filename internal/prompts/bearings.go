package prompts

import (
	"strings"

	"github.com/zettcode/zettcode/messages"
)

// WithBearings returns the system prompt with the first bearings at its end.
func WithBearings(system string, b *messages.Bearings) string {
	if text := b.Text(); text != "" {
		return system + " At that time:\n" + text
	}
	return system
}

// CheckNotice follows the rights of a run with a check, so that the model does not run the same tests just before.
func CheckNotice(command string) string {
	return " When you answer, `" + command + "` is run, and a failure comes back to you."
}

// Rights is what a run may do, as far as a model should know before it tries.
type Rights struct {
	Level messages.Permission
	// Network opens all hosts to the sandbox, and Directories count as the workspace.
	Network     bool
	Directories []string
	// Allowed are the user's rules for what needs no approval.
	Allowed []string
	// Unattended means that nobody answers a request for approval.
	Unattended bool
}

func (r Rights) String() string {
	const mostRules = 20
	var text string
	switch r.Level {
	case messages.PermissionFull:
		return "commands run unconfined, without approval."
	case messages.PermissionSafe:
		text = "commands run in a sandbox, and can write only to " + strings.Join(append([]string{"the workspace"}, r.Directories...), ", ") + " and temporary directories."
		if !r.Network {
			text += " Hosts other than localhost need approval."
		}
	case messages.PermissionAsk:
		text = "commands need approval; file tools in the workspace do not."
	default:
		return "commands are off; use the file tools."
	}
	if len(r.Allowed) > 0 {
		text += " Approved already: " + strings.Join(r.Allowed[:min(len(r.Allowed), mostRules)], ", ")
		if len(r.Allowed) > mostRules {
			text += " and more"
		}
		text += "."
	}
	if r.Unattended {
		return text + " Nobody is there to approve, so what needs approval is denied."
	}
	return text + " The user is there to approve."
}
