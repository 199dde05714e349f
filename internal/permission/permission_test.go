package permission

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
)

type (
	access = messages.Access
	grants = messages.Grants
)

var (
	read      = access{Reads: []string{"/w/f"}}
	write     = access{Writes: []string{"/w/f"}}
	command   = access{Command: "make"}
	escape    = access{Command: "make", Unconfined: true}
	sandboxed = Facts{Sandbox: true}
	frozen    = Facts{Sandbox: true, Limits: sandbox.Limits{ReadOnlyWorkspace: true}}
	sensitive = Facts{Sensitive: []SensitivePath{{Path: "/w/f", Reason: "It is protected."}}}
	plan      = Authority{Rights: messages.Rights{Plan: true}}
	readOnly  = Authority{Rights: messages.Rights{ReadOnly: true}}
	allowRun  = Authority{Grants: grants{RestOfRun: true}}
)

// cases has the outcomes at deny, ask, safe and full. "ask+" can be granted ahead, and "box" runs in the sandbox.
var cases = map[string]struct {
	in   Input
	want string
}{
	"touches nothing":              {Input{}, "allow allow allow allow"},
	"reads":                        {Input{Access: read}, "allow allow allow allow"},
	"writes":                       {Input{Access: write}, "allow allow allow allow"},
	"has side effects":             {Input{Access: access{SideEffects: true}}, "allow allow allow allow"},
	"reads a credential":           {Input{Access: read, Facts: sensitive}, "deny ask ask allow"},
	"writes a protected path":      {Input{Access: write, Facts: sensitive}, "deny ask ask allow"},
	"touches the store":            {Input{Access: read, Facts: Facts{Store: true}}, "deny deny deny deny"},
	"writes with no workspace":     {Input{Access: write, Facts: Facts{MissingWorkspace: "/w"}}, "deny deny deny deny"},
	"runs with no workspace":       {Input{Access: command, Facts: Facts{MissingWorkspace: "/w"}}, "deny deny deny deny"},
	"thinks with no workspace":     {Input{Facts: Facts{MissingWorkspace: "/w"}}, "allow allow allow allow"},
	"declares nothing":             {Input{Access: access{Undeclared: true}, Facts: sandboxed}, "deny ask ask,box allow"},
	"connects":                     {Input{Access: access{Hosts: []string{"example.test"}}, Facts: Facts{Hosts: []string{"example.test"}}}, "deny ask ask allow"},
	"runs":                         {Input{Access: command, Facts: sandboxed}, "deny ask+ allow,box allow"},
	"runs with no sandbox":         {Input{Access: command}, "deny ask+ ask+ allow"},
	"only reads with no sandbox":   {Input{Access: command, Facts: Facts{ReadOnlyCommand: true}}, "deny ask+ allow allow"},
	"leaves the sandbox":           {Input{Access: escape, Facts: sandboxed}, "deny ask+ ask allow"},
	"runs and writes elsewhere":    {Input{Access: access{Command: "make", Writes: write.Writes}, Facts: sensitive}, "deny ask ask allow"},
	"connects under a rule":        {Input{Access: access{Hosts: []string{"example.test"}}}, "allow allow allow allow"},
	"destroys":                     {Input{Access: access{Destructive: true}}, "deny ask ask allow"},
	"destroys under a rule":        {Input{Access: access{Destructive: true}, Facts: Facts{ToolAllowed: true}}, "allow allow allow allow"},
	"deny beats all":               {Input{Access: command, Facts: Facts{DenyRule: "r", AskRule: "r", CommandAllowed: true}, Authority: allowRun}, "deny deny deny deny"},
	"ask beats allow":              {Input{Access: command, Facts: Facts{AskRule: "r", CommandAllowed: true}, Authority: allowRun}, "deny ask ask ask"},
	"ask about edits":              {Input{Access: write, Facts: Facts{AskRule: "r"}}, "ask ask ask ask"},
	"may come under a rule":        {Input{Access: command, Facts: Facts{DoubtfulRule: "r", CommandAllowed: true}}, "deny ask ask ask"},
	"runs under a rule":            {Input{Access: command, Facts: Facts{CommandAllowed: true}}, "deny allow allow allow"},
	"a rule lifts no sandbox":      {Input{Access: escape, Facts: Facts{Sandbox: true, CommandAllowed: true}}, "deny allow ask allow"},
	"cannot be undone":             {Input{Access: command, Facts: Facts{Sandbox: true, NoUndo: "too large"}}, "deny ask+ ask,box allow"},
	"deletes for good":             {Input{Access: command, Facts: Facts{Sandbox: true, Irreplaceable: []string{"data"}}, Authority: allowRun}, "deny ask ask,box allow"},
	"deletes for good, as named":   {Input{Access: command, Facts: Facts{CommandAllowed: true, Irreplaceable: []string{"data"}}}, "deny allow allow allow"},
	"deletes under a wildcard":     {Input{Access: command, Facts: Facts{CommandAllowed: true, ByWildcard: true, Irreplaceable: []string{"data"}}}, "deny ask ask allow"},
	"only reads with no undo":      {Input{Access: command, Facts: Facts{Sandbox: true, NoUndo: "too large", ReadOnlyCommand: true}}, "deny ask+ allow,box allow"},
	"the sandbox falls short":      {Input{Access: command, Facts: Facts{Sandbox: true, Shortfall: "It cannot."}}, "deny ask+ ask+,box allow"},
	"searches a denied file":       {Input{Access: command, Facts: Facts{SearchedRule: "r", CommandAllowed: true}}, "deny deny deny deny"},
	"plan: runs read-only":         {Input{Access: command, Facts: frozen, Authority: plan}, "deny deny allow,box deny"},
	"plan: leaves the sandbox":     {Input{Access: escape, Facts: frozen, Authority: plan}, "deny deny deny deny"},
	"worker at ask: a rule":        {Input{Access: command, Facts: Facts{CommandAllowed: true}, Ceiling: "ask"}, "deny ask+ ask+ ask+"},
	"plan: reads":                  {Input{Access: read, Authority: plan}, "allow allow allow allow"},
	"plan: writes":                 {Input{Access: write, Authority: plan}, "deny deny deny deny"},
	"plan: has side effects":       {Input{Access: access{SideEffects: true}, Authority: plan}, "deny deny deny deny"},
	"plan: declares nothing":       {Input{Access: access{Undeclared: true}, Authority: plan}, "deny deny deny deny"},
	"plan: runs":                   {Input{Access: command, Facts: sandboxed, Authority: plan}, "deny deny deny deny"},
	"plan: only reads":             {Input{Access: command, Facts: Facts{Sandbox: true, ReadOnlyCommand: true}, Authority: plan}, "deny ask+ allow,box allow"},
	"read-only: reads":             {Input{Access: read, Authority: readOnly}, "allow allow allow allow"},
	"read-only: has side effects":  {Input{Access: access{SideEffects: true}, Authority: readOnly}, "deny deny deny deny"},
	"granted run":                  {Input{Access: command, Authority: allowRun}, "deny allow allow allow"},
	"granted run: leaves":          {Input{Access: escape, Facts: sandboxed, Authority: allowRun}, "deny allow ask allow"},
	"granted run: protected path":  {Input{Access: write, Facts: sensitive, Authority: allowRun}, "deny ask ask allow"},
	"granted command":              {Input{Access: command, Authority: Authority{Grants: grants{Commands: []string{"make"}}}}, "deny allow allow allow"},
	"granted another command":      {Input{Access: command, Authority: Authority{Grants: grants{Commands: []string{"make test"}}}}, "deny ask+ ask+ allow"},
	"worker at deny":               {Input{Access: command, Facts: sandboxed, Ceiling: "deny"}, "deny deny deny deny"},
	"worker at ask":                {Input{Access: command, Facts: sandboxed, Ceiling: "ask"}, "deny ask+ ask+,box ask+"},
	"worker at safe":               {Input{Access: command, Facts: sandboxed, Ceiling: "safe"}, "deny ask+,box allow,box allow,box"},
	"worker at safe: leaves":       {Input{Access: escape, Facts: sandboxed, Ceiling: "safe"}, "deny deny deny deny"},
	"worker at full":               {Input{Access: command, Facts: sandboxed, Ceiling: "full"}, "deny ask+ allow,box allow"},
	"worker at ask: granted a run": {Input{Access: command, Authority: allowRun, Ceiling: "ask"}, "deny ask+ ask+ ask+"},
}

func outcomes(checks []check, in Input) string {
	var all []string
	for _, in.Rights.Level = range messages.Permissions() {
		verdict := decide(checks, in)
		word := string(verdict.Outcome)
		if verdict.Outcome == Ask && verdict.Repeatable {
			word += "+"
		}
		if verdict.Confined {
			word += ",box"
		}
		if verdict.Outcome != Allow && verdict.Reason == "" {
			word += ",unexplained"
		}
		all = append(all, word)
	}
	return strings.Join(all, " ")
}

func TestVerdicts(t *testing.T) {
	for name, c := range cases {
		if got := outcomes(checks, c.in); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestACaseFailsWhenAnyCheckIsRemoved(t *testing.T) {
	for i, removed := range checks {
		rest, missed := slices.Delete(slices.Clone(checks), i, i+1), false
		for _, c := range cases {
			missed = missed || outcomes(rest, c.in) != c.want
		}
		if !missed {
			t.Errorf("no case needs the check %q", removed.name)
		}
	}
}

func TestAnUnknownLevelIsDeny(t *testing.T) {
	for _, level := range []messages.Permission{"", "root"} {
		if got := Decide(Input{Access: command, Authority: Authority{Rights: messages.Rights{Level: level}}}); got.Outcome != Deny {
			t.Errorf("%q: %+v", level, got)
		}
	}
}

func TestTheUserHearsEveryReason(t *testing.T) {
	in := Input{Access: access{Command: "make", Writes: write.Writes}, Facts: sensitive, Authority: Authority{Rights: messages.Rights{Level: "ask"}}}
	want := messages.Approval{Command: "make", Path: "/w/f", Reason: "It is protected. It runs with your rights, outside any sandbox."}
	if got := Decide(in).Approval(in.Access); !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}
}

func TestOnlyARepeatableApprovalGrantsAhead(t *testing.T) {
	var got []string
	for _, repeatable := range []bool{true, false} {
		for _, decision := range []messages.Decision{messages.Deny, messages.Allow, messages.AllowRun, messages.AllowCommand} {
			got = append(got, fmt.Sprint(Grant(grants{}, messages.Approval{Command: "make", Repeatable: repeatable}, decision)))
		}
	}
	want := "{false [] [] false} 0, {false [] [] false} 1, {true [] [] false} 2, {false [make] [] false} 3, {false [] [] false} 0, {false [] [] false} 1, {false [] [] false} 1, {false [] [] false} 1"
	if strings.Join(got, ", ") != want {
		t.Error(got)
	}
}

func TestOnlyTheFirstCommandWithoutUndoAsks(t *testing.T) {
	in := Input{Access: command, Facts: Facts{Sandbox: true, NoUndo: "too large"}, Authority: Authority{Rights: messages.Rights{Level: messages.PermissionSafe}}}
	approval := Decide(in).Approval(in.Access)
	for decision, want := range map[messages.Decision]Outcome{messages.Deny: Ask, messages.Allow: Allow} {
		in.Grants, _ = Grant(messages.Grants{}, approval, decision)
		if got := Decide(in).Outcome; got != want {
			t.Errorf("after %v: got %s, want %s", decision, got, want)
		}
	}
}
