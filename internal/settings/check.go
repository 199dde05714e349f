package settings

import (
	"cmp"
	"slices"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/messages"
)

func (s *Snapshot) checkIsAnOptions() bool { return s.CheckGiven || s.Check != s.fileCheck }

// check returns the command that new sessions check with: an option's, or else the nearest project's, or else the settings file's.
func (s *Snapshot) check() string {
	command := s.Check
	if !s.checkIsAnOptions() {
		for _, file := range s.Project {
			command = cmp.Or(file.InEffect().Check, command)
		}
	}
	return command
}

// ResumedCheck returns the check of a session whose last run had own, which may be nil, and what to tell the user of it.
// A check runs the workspace's code without approval, so it holds only where it was set, and with no fewer rights.
func (s *Snapshot) ResumedCheck(own *messages.SessionCheck) (command, notice string) {
	if own == nil || s.checkIsAnOptions() {
		return s.check(), ""
	}
	levels, shown := messages.Permissions(), plain.Line(own.Command, 200)
	var reason string
	switch {
	case own.Workspace != s.Workspace:
		reason = "was set in another workspace"
	case slices.Index(levels, s.ShellApproval) < slices.Index(levels, own.Permission):
		reason = "ran at the level " + string(own.Permission)
	case secrets.FirstMarker(own.Command) != "":
		reason = "holds a secret"
	default:
		return own.Command, "This session keeps its check: " + shown
	}
	return s.check(), "This session goes on without its check, which " + reason + ": " + shown
}
