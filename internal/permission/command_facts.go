package permission

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
)

func (n *inspection) command() {
	text := n.Access.Command
	script := bash.Parse(text)
	n.confine()
	n.forbidScript(text, script)
	n.forbidIgnored(script)
	// Only a command that may read files which it does not name needs a search for them.
	unreadable := sync.OnceValue(func() []string {
		hidden, _ := n.Finder.Existing(slices.Concat(n.deny, n.ask).ForReading(), n.Dir)
		return hidden
	})
	if !n.isWatched() && len(n.deny) > 0 {
		n.forbidUnnamed(script, unreadable)
	}
	if text == "" || n.Rights.Level == messages.PermissionFull && !n.Rights.Plan && n.Ceiling == "" {
		return
	}
	classifier := n.classifier(unreadable)
	n.Facts.ReadOnlyCommand = classifier.Script(script)
	if n.Facts.ToolAllowed || n.Rules.Allow.AllowsScript(text) {
		n.Facts.CommandAllowed = true
		return
	}
	n.Facts.CommandAllowed, n.Facts.CommandOffer = n.allowed(script, classifier)
}

// jobInput judges text that is typed into a job, by the job's own confinement. The program may read it in any language,
// so its syntax earns it nothing, and rules that forbid see whatever parses as a command.
func (n *inspection) jobInput() {
	n.confine()
	switch job := n.Facts.JobLimits; {
	case job == nil:
		n.Access.Unconfined = n.Facts.Sandbox
	case !job.Within(n.Facts.Limits):
		n.Facts.Limits, n.Facts.Shortfall = *job, "The job started with more rights than a command gets now."
	}
	lines := strings.FieldsFunc(n.Access.Command, func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
	for _, text := range append(lines, strings.Join(lines, "\n"), "") {
		if script := bash.Parse(text); script.Parsed {
			n.forbidScript(text, script)
		}
	}
	n.Facts.CommandAllowed = n.Facts.ToolAllowed || n.Rules.Allow.AllowsScript("")
}

// forbidScript applies the deny and ask rules.
func (n *inspection) forbidScript(text string, script bash.Script) {
	denied, maybeDenied := n.Rules.Deny.Forbid(text, script)
	asked, maybeAsked := n.Rules.Ask.Forbid(text, script)
	n.matched(denied, asked)
	n.Facts.DoubtfulRule = cmp.Or(n.Facts.DoubtfulRule, maybeDenied, maybeAsked)
	for _, redirect := range script.Redirects {
		for _, path := range redirect.Dirs.Resolve(n.Dir, redirect.Target) {
			n.forbid(path, rules.Use{Writes: redirect.Writes})
		}
	}
	// The sandbox knows better what a command reads, but cannot keep it from making a file that a wildcard denies.
	n.matched(n.forbidOperands(script, n.deny, n.isWatched()), n.forbidOperands(script, n.ask, false))
}

// isWatched reports whether the sandbox closes the denied paths to the command.
func (n *inspection) isWatched() bool {
	return n.Facts.Sandbox && n.Facts.Shortfall == "" && !n.Access.Unconfined
}

func (n *inspection) classifier(existing func() []string) sandbox.Classifier {
	unreadable := slices.Concat(n.deny, n.ask).ForReading()
	return sandbox.Classifier{Policy: n.Policy, Closed: func(path string, orBelow bool) bool {
		return unreadable.Forbid(rules.Use{}, path) != "" && safefile.Exists(path) ||
			orBelow && slices.ContainsFunc(existing(), func(hidden string) bool { return safefile.Within(hidden, path) })
	}}
}

// confine gives the sandbox the user's rules, and in plan mode a read-only workspace.
func (n *inspection) confine() {
	if safe := messages.PermissionSafe; n.Rights.Level != safe && n.Ceiling != safe {
		return
	}
	jail := n.Jail()
	if !jail.Confines() {
		return
	}
	hidden, readOnly := n.Finder.Existing(n.deny, n.Dir)
	limits := sandbox.Limits{ReadOnlyWorkspace: n.Rights.Plan, Writable: n.Rules.Directories, Hidden: hidden, ReadOnly: readOnly}
	n.Facts.Sandbox, n.Facts.Shortfall = true, jail.Refuses(limits)
	if n.Facts.Shortfall != "" {
		// If the command is approved, the added directories and the paths elsewhere still count.
		limits.ReadOnlyWorkspace = false
		for _, root := range append([]string{n.Dir}, n.Rules.Directories...) {
			root = safefile.RealPath(root)
			isInside := func(path string) bool { return safefile.Within(path, root) }
			limits.Hidden, limits.ReadOnly = slices.DeleteFunc(limits.Hidden, isInside), slices.DeleteFunc(limits.ReadOnly, isInside)
		}
	}
	if n.Facts.Shortfall == "" || jail.Refuses(limits) == "" {
		n.Facts.Limits = limits
	}
}

// forbidOperands returns the first rule that matches a file which a command names.
func (n *inspection) forbidOperands(script bash.Script, paths rules.Paths, onlyWrites bool) (rule string) {
	if len(paths) == 0 {
		return ""
	}
	look := func(command bash.Command, word bash.Word, use rules.Use) {
		for _, path := range n.pathsOf(command, word.Directory()) {
			// A word that names no file is probably no path.
			if use.Writes || !onlyWrites && safefile.Exists(path) {
				rule = cmp.Or(rule, paths.Forbid(use, forms(path)...))
			}
		}
	}
	for _, command := range script.Commands {
		readings, _ := command.Readings()
		if len(command.Words) == 0 {
			readings = []bash.Command{command}
		}
		for _, reading := range readings {
			operands, _ := reading.Operands()
			for i, operand := range operands {
				look(reading, operand, useOf(reading, i == len(operands)-1))
			}
			for _, output := range reading.Outputs() {
				look(reading, output, rules.Use{Writes: true})
			}
		}
	}
	return rule
}

// useOf says what a command does to one of its operands, as far as is known.
func useOf(command bash.Command, last bool) rules.Use {
	switch command.Program() {
	case "cp", "ln":
		hasOption := func(w bash.Word) bool { return strings.HasPrefix(w.Text, "--t") || w.HasShortOption('t') }
		return rules.Use{Writes: last || slices.ContainsFunc(command.Words, hasOption)}
	case "sed":
		return rules.Use{Writes: command.EditsInPlace()}
	}
	return rules.Use{Writes: command.ChangesItsOperands()}
}

// pathsOf returns what a word may name, with the matches of a pattern.
func (n *inspection) pathsOf(command bash.Command, word bash.Word) []string {
	const longestPath = 4096
	if len(word.Text) > longestPath || strings.Contains(word.Text, "\n") {
		return nil
	}
	paths := command.Dirs.Resolve(n.Dir, word)
	for _, pattern := range paths {
		if word.Glob {
			paths = append(paths, bash.Glob(pattern)...)
		}
	}
	return paths
}

// allowed reports whether the rules allow every part of a script. If they do not, offer is those that are missing, if each is sensible.
func (n *inspection) allowed(script bash.Script, classifier sandbox.Classifier) (allowed bool, offer []string) {
	if !script.Parsed || script.Opaque || slices.ContainsFunc(script.Redirects, n.redirectNeedsApproval) {
		return false, nil
	}
	ruled := false
	for _, command := range script.Commands {
		bare := rules.Bare(command)
		readOnly := classifier.Command(bare)
		matches, exactly := n.Rules.Allow.AllowsCommand(command)
		missing := ""
		switch {
		case len(command.Words) == 0 && n.operandsNeedApproval(command):
			return false, nil
		case len(bare.Words)+len(bare.Assigns) == 0, readOnly && bare.Program() == "cd":
			// Setting a variable of the script's own, or the directory, needs no rule.
			continue
		case exactly, readOnly && n.Rules.Allow.AllowsReadOnly():
		case !readOnly && n.operandsNeedApproval(bare):
			return false, nil
		case matches:
			n.Facts.ByWildcard = true
		case readOnly:
			missing = rules.ReadOnly
		default:
			if missing = rules.Offer(command); missing == "" {
				return false, nil
			}
		}
		ruled = true
		if missing != "" && !slices.Contains(offer, missing) {
			offer = append(offer, missing)
		}
	}
	return ruled && len(offer) == 0, offer
}

// redirectNeedsApproval treats a redirection as a file tool's call.
func (n *inspection) redirectNeedsApproval(redirect bash.Redirect) bool {
	paths := redirect.Dirs.Resolve(n.Dir, redirect.Target)
	return len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool {
		// /dev/tcp is the network.
		return safefile.Within(filepath.Clean(path), "/dev") || n.objection(path, rules.Use{Writes: redirect.Writes}) != ""
	})
}

// operandsNeedApproval keeps a wildcard from covering a credential, or a change that a file tool would have to ask for.
func (n *inspection) operandsNeedApproval(command bash.Command) bool {
	operands, known := command.Operands()
	for i, operand := range operands {
		use, paths := useOf(command, i == len(operands)-1), n.pathsOf(command, operand)
		if command.ChangesItsOperands() && (len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool { return n.objection(path, use) != "" })) {
			return true
		}
		// Of a word that may be no path at all, only a credential counts.
		if !use.Writes && slices.ContainsFunc(n.pathsOf(command, operand.Directory()), n.leadsToCredential) {
			return true
		}
	}
	return !known || slices.ContainsFunc(command.Outputs(), func(file bash.Word) bool {
		return n.redirectNeedsApproval(bash.Redirect{Target: file, Writes: true, Dirs: command.Dirs})
	})
}

// leadsToCredential reports whether a path is one that no rule opens, or a directory that holds one.
func (n *inspection) leadsToCredential(path string) bool {
	target := safefile.RealPath(path)
	if n.Policy.IsCredential(target) {
		return n.objection(path, rules.Use{}) != ""
	}
	return safefile.IsDir(target) && n.Policy.HoldsCredential(target)
}
