//go:build real

package permission

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
)

// The commands are judged, never run.
func TestRealWorkNeedsFewApprovals(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(os.Getenv("ZETTCODE_CORPUS"), "shell-commands.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	// Anything may be written below the temporary directory, so the home lies elsewhere.
	home, err := os.MkdirTemp("/var/tmp", "zettcode-test") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(home)
	t.Setenv("HOME", home)
	workspace := filepath.Join(home, "project")
	if err := exec.Command("git", "init", "-q", workspace).Run(); err != nil {
		t.Fatal(err)
	}
	inspector := Inspector{Dir: workspace, Workspace: workspace, Policy: sandbox.NewPolicy(sandbox.Options{Workspace: workspace, Home: home}), Finder: new(rules.Finder), IsStore: func(string) bool { return false }}
	authority := Authority{Rights: messages.Rights{Level: messages.PermissionAsk}}
	decide := func(command string) Verdict {
		return Decide(inspector.Inspect(Input{Tool: "run_shell", Access: messages.Access{Command: command}, Authority: authority}))
	}

	commands, approvals := 0, 0
	for line := range strings.Lines(string(data)) {
		var row struct{ Command string }
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		commands++
		command := strings.ReplaceAll(row.Command, "/project", workspace)
		verdict := decide(command)
		if verdict.Outcome == Allow {
			continue
		}
		approvals++
		t.Logf("%-40s %.110q", strings.Join(verdict.Offer, " "), row.Command)
		for _, rule := range verdict.Offer {
			if err := authority.Rules.Add(messages.RuleAllow, rule); err != nil {
				t.Error(err)
			}
		}
		if len(verdict.Offer) > 0 && decide(command).Outcome != Allow {
			t.Errorf("%v does not allow %q", verdict.Offer, row.Command)
		}
	}
	t.Logf("%d commands need %d approvals, with %d rules", commands, approvals, len(authority.Rules.Allow))
	if commands != 396 || approvals > 70 {
		t.Fail()
	}
	for _, command := range []string{
		"rm x", "git push", "git push origin main", "python3 x.py", "python3 -c x", "node -e x", "sh -c x", "bash x", "xargs rm", "npx x", "npx tsx -e x",
		"find . -delete", "sed -i '1e id' f", "cp x ~/.bashrc", "mv x /etc", "cp ~/.ssh/id x", "git checkout -- .", "npm run publish",
	} {
		if decide(command).Outcome == Allow {
			t.Errorf("the offered rules cover %q", command)
		}
	}
}
