package view

import (
	"context"
	"strings"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// sandboxStatus is what safe means on this machine, for /permission and the set-up. It is zero until that is known.
type sandboxStatus struct {
	zettcode.SandboxInfo
	// network means that the settings open the whole network to the sandbox.
	network bool
}

func probeSandbox(client *zettcode.Client) func(context.Context) (sandboxStatus, error) {
	return func(context.Context) (sandboxStatus, error) {
		info, err := client.Sandbox()
		return sandboxStatus{info, client.Config().Shell.Network}, err
	}
}

func (s sandboxStatus) missing() bool { return s.Backend == "none" }

// describe says what a level does with commands.
func (s sandboxStatus) describe(level messages.Permission) string {
	switch {
	case level == messages.PermissionDeny:
		return "No command runs"
	case level == messages.PermissionAsk:
		return "A command asks, unless a rule allows it"
	case level == messages.PermissionFull:
		return "Commands run unasked, with all your rights"
	case s.Backend == "":
		return "Commands run in a sandbox"
	case s.missing():
		return "No sandbox here: all but reading commands ask"
	case len(s.Gaps) > 0:
		return "Commands run in a sandbox, which has gaps here"
	case s.network:
		return "Commands run in a sandbox, with the network"
	}
	return "Commands run in a sandbox; each new host asks"
}

// summary is the back end with the promises that it cannot keep.
func (s sandboxStatus) summary() string {
	return strings.Join(append([]string{s.Why}, s.Gaps...), " ")
}

// item is the row that opens the whole report.
func (s sandboxStatus) item(host panelHost) panel.Item {
	item := panel.Item{Label: "The sandbox…", Detail: s.Backend, Pick: func() { host.openPanel(&panel.Text{Title: "Sandbox", Lines: s.report}) }}
	if len(s.Gaps) > 0 {
		item.Note, item.Tone = plain.Count(len(s.Gaps), "gap"), theme.Warning
	}
	return item
}

func (s sandboxStatus) report(width int) []text.Line {
	lines := text.Strong.Wrap(s.Why, width)
	if !s.missing() {
		promises := "At safe, commands write only to the workspace and temporary files, and cannot read your credentials."
		if s.network {
			promises += " Your settings open the whole network to them."
		} else if len(s.Gaps) == 0 {
			promises += " Each new host asks once."
		}
		lines = append(lines, text.Plain.Wrap(promises, width)...)
	}
	if len(s.Gaps) > 0 {
		lines = append(lines, nil, heading("Gaps on this machine"))
	}
	for _, gap := range s.Gaps {
		lines = append(lines, text.Plain.Item(text.Fg(theme.Warning).Span("! "), gap, width)...)
	}
	return lines
}
