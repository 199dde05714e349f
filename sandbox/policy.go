package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/safefile"
)

// Options are what a policy is made from. Paths are absolute, and need not exist.
type Options struct {
	Workspace, Home string
	// Network lets confined commands use the network.
	Network bool
	// Private files and directories count as credentials: zettcode's own settings, tokens and sessions.
	Private []string
	// PrivateDirs are private too, and are made before a command starts, since only what exists can be hidden from it for good.
	PrivateDirs []string
	// Readable paths inside private ones stay readable, such as the directory for long output.
	Readable []string
	// Harmless directories may be read unasked though they are hidden in the home directory, such as those with skills.
	Harmless []string
	// Caches is a directory for the build caches of confined commands. It is made on first use.
	Caches string
}

// Policy says what confined commands and the file tools may touch. It is safe for concurrent use.
type Policy struct {
	options  Options
	resolved func() *resolvedPolicy
	restorer restorer
}

// resolvedPolicy is a policy with its symlinks resolved. That happens once, so no command can move its bounds.
type resolvedPolicy struct {
	workspace, home, caches string
	temporary               []string
	// harmless are the places that may be read though they are hidden in the home directory.
	harmless []string
	root
	rules rules
	// added maps each directory of a [Limits] to its root.
	added sync.Map
	// toolSettings point build tools at their caches. The first command sets them up.
	seeded       sync.Once
	toolSettings []string
}

// NewPolicy returns a policy. It does no I/O.
func NewPolicy(options Options) *Policy {
	resolved := sync.OnceValue(func() *resolvedPolicy { return resolvePolicy(options) })
	return &Policy{options: options, resolved: resolved, restorer: restorer{baselines: map[string]*baseline{}}}
}

// resolvePolicy builds the rules, from the widest to the narrowest.
func resolvePolicy(options Options) *resolvedPolicy {
	p := &resolvedPolicy{workspace: safefile.RealPath(options.Workspace), home: safefile.RealPath(options.Home), caches: safefile.RealPath(options.Caches), rules: rules{}}
	for _, dir := range temporaryDirs(p.home) {
		p.temporary = append(p.temporary, dir)
		p.rules.set(dir, writable)
	}
	if !safefile.Within(p.home, p.workspace) && !slices.Contains(p.temporary, p.home) {
		p.rules.narrow(p.home, readOnly)
	}
	p.rules.set(p.workspace, writable)
	p.rules.set(p.caches, commandsOnly)

	p.root = newRoot(p.workspace, p.home)
	p.rules.set(p.repository.CommonDir, commandsOnly)
	p.rules.set(p.repository.GitDir, commandsOnly)

	for _, path := range (safefile.RealDirs{}).ResolveAll(slices.Concat(credentials(p.home), options.Private, options.PrivateDirs)) {
		p.rules.set(path, hidden)
	}
	p.harmless = slices.Concat(joinAll(p.home, homeHarmless...), safefile.RealDirs{}.ResolveAll(options.Harmless), p.temporary, []string{p.workspace, p.caches, p.repository.CommonDir})
	p.harmless = append(p.harmless, joinAll(os.Getenv(claudeDir), "skills", "commands", "agents", "plugins", "CLAUDE.md")...)
	for _, path := range options.Readable {
		path = safefile.RealPath(path)
		p.harmless = append(p.harmless, path)
		if p.rules.find(path).access == hidden {
			p.rules.set(path, readOnly)
		}
	}
	for _, path := range p.protected {
		p.rules.narrow(path, protected)
	}
	return p
}

func temporaryDirs(home string) []string {
	var dirs []string
	if filepath.Separator == '/' {
		dirs = append(dirs, safefile.RealPath("/tmp"))
	}
	// A TMPDIR of / or ~ must not open everything.
	if dir := os.TempDir(); filepath.IsAbs(dir) {
		dir = safefile.RealPath(dir)
		if dir != home && dir != filepath.Dir(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// TemporaryDirs returns the temporary directories that commands can write to, without symlinks.
func (p *Policy) TemporaryDirs() []string { return p.resolved().temporary }

// CheckRead returns why a file tool must ask before it reads path, or nothing.
func (p *Policy) CheckRead(path string) (reason string) { return p.CheckReadIn(nil, path) }

// CheckReadIn is [Policy.CheckRead] with more directories that count as the workspace.
func (p *Policy) CheckReadIn(dirs []string, path string) (reason string) {
	return p.check(path, func(path string) string {
		switch {
		case p.IsCredential(path):
			return "may hold credentials"
		case p.isUnknown(dirs, path):
			return unknownReason
		}
		return ""
	})
}

const unknownReason = "is hidden in the home directory, and may hold credentials"

// isUnknown reports whether a path without symlinks is hidden in the home directory, and not known to be harmless or opened by dirs.
func (p *Policy) isUnknown(dirs []string, path string) bool {
	resolved := p.resolved()
	if !isHiddenInHome(path, resolved.home) {
		return false
	}
	// To work in the home directory is not to open all that is hidden there.
	opens := func(dir string) bool { return isHiddenInHome(dir, resolved.home) && safefile.Within(path, dir) }
	return !slices.ContainsFunc(resolved.harmless, opens) && !slices.ContainsFunc(dirs, func(dir string) bool { return opens(resolved.addedRoot(dir).dir) })
}

// Skips returns the test for what a search must leave out, by paths without symlinks: all that a read would ask about.
// What lies hidden in the home directory is open within dirs, and within the approved paths.
func (p *Policy) Skips(dirs, approved []string) func(realPath string) bool {
	opened := sync.OnceValue(func() []string { return safefile.RealDirs{}.ResolveAll(approved) })
	return func(path string) bool {
		return p.IsCredential(path) || p.isUnknown(dirs, path) &&
			!slices.ContainsFunc(opened(), func(dir string) bool { return p.isUnknown(dirs, dir) && safefile.Within(path, dir) })
	}
}

// CheckWrite returns why a file tool must ask before it changes path, or nothing.
func (p *Policy) CheckWrite(path string) (reason string) { return p.CheckWriteIn(nil, path) }

// CheckWriteIn is [Policy.CheckWrite] with more directories that count as the workspace.
func (p *Policy) CheckWriteIn(dirs []string, path string) (reason string) {
	rules := p.resolved().rules
	if len(dirs) > 0 {
		rules, _ = p.resolved().widened(dirs)
	}
	return p.check(path, func(path string) string {
		rule := rules.find(path)
		switch {
		case p.IsCredential(path):
			return "may hold credentials"
		case rule.access == protected, rule.access == writable && hasProtectedName(path, rule.path),
			rule.access == commandsOnly && rule.path != p.resolved().caches:
			return "is protected, since it can decide what programs run later"
		case rule.access != writable:
			return "is outside the workspace"
		case p.isUnknown(dirs, path):
			return unknownReason
		}
		return ""
	})
}

// check tests the path's target, and then the path itself, since a deletion removes the symlink and not its target.
func (p *Policy) check(path string, reasonAt func(realPath string) string) string {
	path = safefile.Under(p.resolved().workspace, path)
	resolved, err := safefile.Resolve(path)
	if err != nil {
		return fmt.Sprintf("Where %s leads is unknown: %v.", path, err)
	}
	name := safefile.RealParent(path)
	if reason := reasonAt(resolved); reason != "" {
		if name != resolved {
			return fmt.Sprintf("%s leads to %s, which %s.", path, resolved, reason)
		}
		return resolved + " " + reason + "."
	}
	if reason := reasonAt(name); reason != "" {
		return name + " " + reason + "."
	}
	return ""
}

// IsCredential reports whether a path without symlinks is, or lies in, a place for credentials. It does no I/O after its first call.
func (p *Policy) IsCredential(realPath string) bool {
	if strings.HasPrefix(realPath, "/proc/") && (strings.HasSuffix(realPath, "/environ") || strings.HasSuffix(realPath, "/mem")) {
		return true
	}
	return p.resolved().rules.find(realPath).access == hidden
}

// HoldsCredential reports whether a walk down from a path without symlinks could meet a credential.
func (p *Policy) HoldsCredential(dir string) bool {
	for _, rule := range p.resolved().rules {
		if rule.access == hidden && safefile.Within(rule.path, dir) {
			return true
		}
	}
	return p.IsCredential(dir) || safefile.Within("/proc", dir) || safefile.Within(dir, "/proc")
}
