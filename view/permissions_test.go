//go:build unix

package view

import (
	"os"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestPermissionNamesTheSandboxAndSavesTheLevel(t *testing.T) {
	u := start(t, "")
	client, err := zettcode.New(u.workspace, u.options...)
	u.must(err)
	defer client.Close()
	sandbox, err := client.Sandbox()
	u.must(err)
	u.see("permission ask")
	u.press("/permission", enter).see("▸ ✓ ask", sandbox.Why[:25])
	u.press(down, enter).see("permission safe", "· "+sandbox.Why[:25], "!Add a rule")
	equal(t, "saved unasked", u.saved().ShellApproval, messages.PermissionAsk)
	u.press("/permission", enter, "save", enter).see("Saved safe as the default")
	equal(t, "saved", u.saved().ShellApproval, messages.PermissionSafe)
	u.press("/permission deny", enter).see("permission deny")
}

func TestRulesAreSavedListedAddedAndRemoved(t *testing.T) {
	u := start(t, stillScreen+"[permissions]\ndeny = [\"Read(./vault/**)\"]", shell("ls"), shell("pwd"), scripted.Say("one"), shell("ls"), scripted.Say("two"))
	u.press("go", enter).see("$ ls", "all commands that only read")
	u.press("r", enter).see("one", "ready")
	u.press("/permission", enter).see("Read(./vault/**)", "deny · settings", "Bash(@readonly)", "allow · workspace")
	u.press("readonly", ctrl('x'), ctrl('x')).see("Removed the rule: allow", "Nothing matches")
	u.press(ctrl('u'), "add", enter, "Bash(ls", ctrl('s')).see("New rule", "is not NAME or NAME(PATTERN)")
	u.press(")", down, "  ", down, " ", enter).see("Added the rule: deny Bash(ls) · all workspaces", "!New rule")
	equal(t, "saved", u.saved().Permissions.Deny, []string{"Read(./vault/**)", "Bash(ls)"})
	u.press("again", enter).see("two", "ready")
	u.has(u.sent(), "Bash(ls)")
}

func TestSetUpSavesTheChosenLevel(t *testing.T) {
	u := prepare(t, "")
	u.must(os.Remove(u.settings))
	u.open().see("Where does your model run?")
	u.press("custom", enter, u.server.URL+"/v1", ctrl('s')).see("Which model?")
	u.press(enter).see("recommended")
	u.press("safe", enter).see("● ready", "permission safe")
	equal(t, "saved", u.saved().ShellApproval, messages.PermissionSafe)
}

func TestWhatIsSaidOfSafeFollowsTheSandbox(t *testing.T) {
	for _, c := range []struct {
		box               sandboxStatus
		recommended, safe string
	}{
		{sandboxStatus{SandboxInfo: zettcode.SandboxInfo{Backend: "bubblewrap"}}, "safe", "Commands run in a sandbox; each new host asks"},
		{sandboxStatus{zettcode.SandboxInfo{Backend: "bubblewrap"}, true}, "safe", "Commands run in a sandbox, with the network"},
		{sandboxStatus{SandboxInfo: zettcode.SandboxInfo{Backend: "landlock", Gaps: []string{"No host."}}}, "safe", "Commands run in a sandbox, which has gaps here"},
		{sandboxStatus{SandboxInfo: zettcode.SandboxInfo{Backend: "none"}}, "ask", "No sandbox here: all but reading commands ask"},
	} {
		first := levelItems(c.box, nil)[0]
		equal(t, c.box.Backend, [3]string{first.Label, first.Note, c.box.describe(messages.PermissionSafe)}, [3]string{c.recommended, "recommended", c.safe})
	}
	ui := newTestUI()
	row := sandboxStatus{SandboxInfo: zettcode.SandboxInfo{Backend: "landlock", Why: "Landlock.", Gaps: []string{"No host.", "No server."}}}.item(ui)
	row.Pick()
	lines := ui.shown().View(70, 20).Lines
	equal(t, "gaps", row.Note+"\n"+plainText(lines[len(lines)-2:]...), "2 gaps\n! No host.\n! No server.")
}

func TestAJobsPortsAreAddressesToOpen(t *testing.T) {
	short, full := jobAddresses(messages.Job{Ports: []messages.Port{{Inside: 3000, Outside: 3000}, {Inside: 80, Outside: 41000}}})
	equal(t, "row", short, "http://localhost:3000 +1")
	equal(t, "in full", full, "http://localhost:3000\nhttp://localhost:41000 (80 in the sandbox)")
}
