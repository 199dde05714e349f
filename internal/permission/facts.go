package permission

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/zettcode/zettcode/internal/egress"
	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
)

// Facts are what the machine and the user's rules say about a call's access.
type Facts struct {
	// MissingWorkspace is the workspace's path, if it no longer exists.
	MissingWorkspace string
	// Store means that a path of the call is the open session store.
	Store bool
	// Sensitive are the paths that no rule allows and that hold credentials or, for writing, are protected or outside the workspace.
	Sensitive []SensitivePath
	// Hosts are those that no rule allows, and PrivateHost means that one of them is not public.
	Hosts       []string
	PrivateHost bool

	// DenyRule and AskRule are the first of the user's rules that match, and DoubtfulRule one of either kind that cannot be ruled out.
	DenyRule, AskRule, DoubtfulRule string
	// SearchedRule denies SearchedPath, which the command would print in its search of a tree.
	SearchedRule, SearchedPath string
	// ToolAsked means that an ask rule names the tool.
	ToolAsked bool
	// ToolAllowed and CommandAllowed mean that allow rules cover the tool, and every part of the command.
	ToolAllowed, CommandAllowed bool
	// ByWildcard means that the rule for some part of the command has a *.
	ByWildcard bool
	// CommandOffer is rules that would make CommandAllowed true.
	CommandOffer []string

	// ReadOnlyCommand means that the command's syntax shows that it changes nothing, and reads nothing that is closed.
	ReadOnlyCommand bool
	// Sandbox means that a back end can confine the call's commands, with Limits. Shortfall says what more it should do and cannot.
	Sandbox   bool
	Limits    sandbox.Limits
	Shortfall string
	// JobLimits are those of the job that the call types into, or nil if that is not confined. The caller sets them.
	JobLimits *sandbox.Limits
	// NoUndo says why a rewind could not take the command back.
	NoUndo string
	// Irreplaceable are the paths that the call may destroy, and that neither a rewind nor a build would bring back.
	Irreplaceable []string
}

// SensitivePath is a path that the file tools may not touch unasked.
type SensitivePath struct {
	Path, Reason string
	// Offer is a rule that would allow it, if there is a sensible one.
	Offer string
}

// Inspector gathers the facts about calls in one directory.
type Inspector struct {
	// Dir is where calls run, and Workspace the user's. They differ for an isolated subagent, and rules hold in both.
	Dir, Workspace string
	// Origin is the checkout that the workspace is a worktree of, or "". Rules hold there too.
	Origin string
	Policy *sandbox.Policy
	Finder *rules.Finder
	// Jail looks for a back end on its first call, which takes milliseconds.
	Jail func() *sandbox.Jail
	// IsStore is given a path without symlinks.
	IsStore func(realPath string) bool
}

// inspection is the work on one call.
type inspection struct {
	Inspector
	Input
	deny, ask, allow rules.Paths
}

// Inspect returns the input with its facts.
func (i Inspector) Inspect(in Input) Input {
	n := &inspection{Inspector: i, Input: in, deny: i.forbidding(in.Rules.Deny, in.Rules), ask: i.forbidding(in.Rules.Ask, in.Rules), allow: in.Rules.Allow.Allowing(i.Dir)}
	if _, err := os.Stat(i.Dir); err != nil {
		n.Facts.MissingWorkspace = i.Dir
	}
	n.matched(in.Rules.Deny.MatchTool(in.Tool), in.Rules.Ask.MatchTool(in.Tool))
	n.matched(in.Rules.Deny.MatchTarget(in.Tool, in.Access.Target), in.Rules.Ask.MatchTarget(in.Tool, in.Access.Target))
	n.Facts.ToolAsked = n.Facts.AskRule != ""
	n.Facts.ToolAllowed = in.Rules.Allow.MatchTool(in.Tool) != ""
	for _, path := range in.Access.Writes {
		if !slices.ContainsFunc(in.Access.StandsFor, func(call messages.FileCall) bool { return call.Path == path }) {
			n.file(path, rules.Use{Tool: in.Tool, Writes: true})
		}
	}
	for _, call := range in.Access.StandsFor {
		n.matched(in.Rules.Deny.MatchTool(call.Tool), in.Rules.Ask.MatchTool(call.Tool))
		n.file(call.Path, rules.Use{Tool: in.Tool, StandsFor: call.Tool, Writes: true})
	}
	for _, path := range in.Access.Reads {
		n.file(path, rules.Use{Tool: in.Tool})
	}
	for _, host := range in.Access.Hosts {
		n.matched(in.Rules.Deny.MatchHost(host), in.Rules.Ask.MatchHost(host))
		// A rule for all hosts opens only the public ones.
		if public := egress.IsPublic(host); !in.Rules.Allow.NamesHost(host) && (!public || in.Rules.Allow.MatchHost(host) == "") {
			n.Facts.Hosts, n.Facts.PrivateHost = append(n.Facts.Hosts, host), n.Facts.PrivateHost || !public
		}
	}
	switch {
	case in.Access.Job != 0:
		n.jobInput()
	case in.Access.Command != "" || in.Access.Undeclared:
		n.command()
	}
	return n.Input
}

func (i Inspector) forbidding(list rules.List, set rules.Set) rules.Paths {
	paths := list.Forbidding(append([]string{i.Dir}, set.Directories...)...)
	if i.Workspace != i.Dir {
		paths = append(paths, list.Forbidding(i.Workspace)...)
	}
	if i.Origin != "" {
		paths = append(paths, list.Forbidding(i.Origin)...)
	}
	return paths
}

// ignoredBy is [rules.Set.IgnoredBy] for paths in a copy of the workspace too.
func (i Inspector) ignoredBy(set rules.Set, forms ...string) string {
	if i.Dir != i.Workspace && len(set.IgnoreFiles) > 0 {
		for _, path := range forms {
			rel, _ := filepath.Rel(i.Dir, path)
			forms = append(forms, filepath.Join(i.Workspace, rel))
		}
	}
	return set.IgnoredBy(forms...)
}

// Hidden returns the test for paths that searches, mentions and copies of the workspace must leave out: credentials,
// what an ignore file lists, and what a rule denies or asks about.
// An ask rule that covers one of the approved paths has had its answer.
func (i Inspector) Hidden(authority Authority, approved ...string) func(realPath string) bool {
	set, guarded := authority.Rules, i.Policy.Skips(authority.Rules.Directories, approved)
	if authority.Rights.Level == messages.PermissionFull {
		guarded = i.IsStore
	}
	// Most calls search nothing, and should not pay for the rules' symlinks.
	closed := sync.OnceValue(func() rules.Paths {
		paths := i.forbidding(set.Deny, set)
		var approvedForms []string
		for _, path := range approved {
			approvedForms = append(approvedForms, forms(path)...)
		}
		for _, rule := range set.Ask {
			if tied := i.forbidding(rules.List{rule}, set); tied.Forbid(rules.Use{}, approvedForms...) == "" {
				paths = append(paths, tied...)
			}
		}
		return paths
	})
	return func(realPath string) bool {
		return guarded(realPath) || closed().Forbid(rules.Use{}, realPath) != "" || i.ignoredBy(set, realPath) != ""
	}
}

// Unreadable returns the existing files and directories whose reading a rule denies or asks about.
func (i Inspector) Unreadable(set rules.Set) []string {
	hidden, _ := i.Finder.Existing(i.forbidding(slices.Concat(set.Deny, set.Ask), set).ForReading(), i.Dir)
	return hidden
}

func (n *inspection) matched(deny, ask string) {
	n.Facts.DenyRule, n.Facts.AskRule = cmp.Or(n.Facts.DenyRule, deny), cmp.Or(n.Facts.AskRule, ask)
}

// forms returns where a path leads, and its own name in the real directory that holds it.
func forms(path string) []string {
	return []string{safefile.RealPath(path), safefile.RealParent(path)}
}

func (n *inspection) forbid(path string, use rules.Use) {
	if len(n.deny)+len(n.ask) > 0 {
		both := forms(path)
		n.matched(n.deny.Forbid(use, both...), n.ask.Forbid(use, both...))
	}
}

func (n *inspection) file(path string, use rules.Use) {
	n.Facts.Store = n.Facts.Store || n.IsStore(safefile.RealPath(path))
	n.forbid(path, use)
	if len(n.Rules.IgnoreFiles) > 0 {
		n.matched(n.ignoredBy(n.Rules, forms(path)...), "")
	}
	reason := n.objection(path, use)
	if reason == "" {
		return
	}
	sensitive := SensitivePath{Path: path, Reason: reason}
	if dir := filepath.Dir(safefile.RealPath(path)); use.Writes && n.check(path, use, dir) == "" {
		sensitive.Offer = rules.OfferDirectory(dir)
	}
	n.Facts.Sensitive = append(n.Facts.Sensitive, sensitive)
}

// objection returns why a path needs approval, unless a rule allows it. A rule opens a credential or a
// protected path only if it starts there: Edit(~/work/**) is no leave to change ~/work/.git/hooks.
func (n *inspection) objection(path string, use rules.Use) (reason string) {
	if reason = n.check(path, use); reason == "" {
		return ""
	}
	for _, base := range n.allow.Allow(use, safefile.RealPath(path)) {
		if n.check(path, use, base) == "" || n.check(base, use, filepath.Dir(base), base) != "" {
			return ""
		}
	}
	return reason
}

// check applies the policy, with more directories that count as the workspace.
func (n *inspection) check(path string, use rules.Use, more ...string) (reason string) {
	dirs := slices.Concat(n.Rules.Directories, more)
	if !use.Writes {
		return n.Policy.CheckReadIn(dirs, path)
	}
	if reason := n.Policy.CheckWriteIn(dirs, path); reason != "" {
		return reason
	}
	// A symlink can be replaced or deleted as well as followed.
	if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSymlink != 0 {
		return n.Policy.CheckWriteIn(dirs, filepath.Dir(path))
	}
	return ""
}
