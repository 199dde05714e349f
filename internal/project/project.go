// Package project reads the settings files around a workspace: its .zettcode/config.toml, those of Claude Code, and other agents' ignore files.
package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/jsondoc"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/messages"
)

const maxFile = 16 << 20

// File is a settings file that has been read.
type File struct {
	Path string
	// Dir is the project that it is for. In the home directory, that is the workspace.
	Dir    string
	InHome bool
	// Narrowing applies at once, and Widening once it is Trusted.
	Narrowing, Widening Settings
	Trusted             bool
	// Ignore is set for an ignore file, which applies at once.
	Ignore *rules.IgnoreFile
	// Hooks are in Claude Code's format, and NoHooks is its disableAllHooks.
	Hooks   jsondoc.Value
	NoHooks bool
	// Plugins turns Claude Code's plugins on and off by id, and DisabledServers names servers of the .mcp.json in Dir.
	Plugins         map[string]bool
	DisabledServers []string
	// Unused are the keys that have no effect, and Problems the broken ones that stop nothing else.
	Unused   []Unused
	Problems []error
}

// Settings are what a file adds to the user's.
type Settings struct {
	Rules []messages.Rule
	Check string
	// Servers are more language servers. Disable names those to leave out, and NoServers leaves out all.
	Servers   map[string]config.LanguageServer
	Disable   []string
	NoServers bool
}

// Unused is a key that has no effect, with the reason. An empty one stands for the whole file.
type Unused struct{ Key, Reason string }

// InEffect returns the settings that apply now.
func (f File) InEffect() Settings {
	settings := f.Narrowing
	if f.Trusted {
		settings.Rules, settings.Check, settings.Servers = slices.Concat(settings.Rules, f.Widening.Rules), f.Widening.Check, f.Widening.Servers
	}
	return settings
}

func (f *File) addRule(action messages.RuleAction, text string) {
	settings := &f.Widening
	if action == messages.RuleDeny || action == messages.RuleAsk {
		settings = &f.Narrowing
	}
	settings.Rules = append(settings.Rules, messages.Rule{Action: action, Text: text, Source: messages.FromProject})
}

// addDirectory takes a path that may be relative to the project.
func (f *File) addDirectory(path string) error {
	dir, err := safefile.ExpandHome(strings.TrimSpace(path))
	if err != nil {
		return err
	}
	// The user trusts where it leads, so a symlink can neither hide that nor change it.
	dir = safefile.RealPath(filepath.Clean(safefile.Under(f.Dir, dir)))
	if err := new(config.Permissions).Add(messages.Rule{Action: messages.RuleDirectory, Text: dir}); err != nil {
		return err
	}
	f.addRule(messages.RuleDirectory, dir)
	return nil
}

// Read returns the files that the settings turn on: those of the home directory first, and the workspace's last. Without
// fromFile the user's settings were made in code, and take none of a project's. The error is for the first file
// that may have lost a rule that denies. Such a file denies everything.
func Read(settings *config.Config, fromFile bool) (files []File, err error) {
	claude := readsOtherAgents(settings)
	if !claude && !fromFile {
		return nil, nil
	}
	for _, level := range levels(settings.Workspace, settings.Origin) {
		for _, r := range level.readers(claude, fromFile) {
			file := File{Path: filepath.Join(level.dir, r.name), Dir: level.dir, InHome: level.isHome}
			if level.isHome {
				file.Path, file.Dir = cmp.Or(Moved(r.name), file.Path), settings.Workspace
			} else if settings.Origin != "" && !safefile.Exists(file.Path) {
				// A file that is not committed has rules that a worktree must not lose.
				file.Path = filepath.Join(settings.Origin, level.anchor, r.name)
			}
			if !mayExist(file.Path) || safefile.RealPath(file.Path) == safefile.RealPath(settings.Path) {
				continue
			}
			if problem := r.load(&file); problem != nil {
				err = cmp.Or(err, file.failClosed(problem, r.wayOn))
			}
			files = append(files, file)
		}
	}
	return files, err
}

// mayExist is false too where the home directory is someone else's, and shows not even a .claude.
func mayExist(path string) bool {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrPermission) {
		_, err = os.Lstat(filepath.Dir(path))
		return err == nil
	}
	return !safefile.IsMissing(err)
}

// reader fills in a file of one name from its text. Its error is one that could lose a rule that denies.
type reader struct {
	name string
	read func(file *File, text string) *config.Error
	// wayOn is what the user can do about such an error.
	wayOn string
}

func (l level) readers(claude, own bool) (all []reader) {
	if claude {
		const wayOn = "Mend it, or set enabled = false under [other_agents] in your settings"
		all = append(all, reader{".claude/settings.json", l.readClaude, wayOn}, reader{".claude/settings.local.json", l.readClaude, wayOn})
		if !l.isHome {
			for _, name := range []string{".cursorignore", ".geminiignore", ".claudeignore"} {
				all = append(all, reader{name, l.readIgnore, wayOn})
			}
		}
	}
	if own && !l.isHome {
		all = append(all, reader{".zettcode/config.toml", l.readOwn, "Mend it, or move it away"})
	}
	return all
}

// load follows symlinks: nothing of a file reaches a model, and what it would run is shown first.
func (r reader) load(file *File) *config.Error {
	switch info, err := os.Stat(file.Path); {
	case err != nil: // Reading fails too.
	case !info.Mode().IsRegular():
		file.Unused = []Unused{{Reason: "it is not a regular file"}}
		return nil
	case info.Size() > maxFile:
		return &config.Error{Message: fmt.Sprintf("is larger than %d MB", maxFile>>20)}
	}
	data, err := os.ReadFile(file.Path)
	if err != nil {
		return &config.Error{Message: "cannot be read: " + err.Error(), Err: err}
	}
	return r.read(file, plain.Decode(data))
}

// readIgnore reads a file such as .cursorignore. Like a deny rule, it also holds in the checkout that a worktree comes from.
func (l level) readIgnore(file *File, text string) *config.Error {
	dirs := []string{l.dir}
	if l.origin != "" {
		dirs = append(dirs, filepath.Join(l.origin, l.anchor))
	}
	file.Ignore = new(rules.ParseIgnoreFile(filepath.Base(file.Path), strings.ReplaceAll(text, "\r", "\n"), dirs...))
	return nil
}

// readsOtherAgents is false too for a closed client, which has turned off every kind of file.
func readsOtherAgents(c *config.Config) bool {
	return c.OtherAgents.Enabled && (c.AgentsMD.Enabled || c.Skills.Enabled || c.MCP.Enabled || c.Plugins.Enabled)
}

// level is a directory that may have settings files.
type level struct {
	dir    string
	isHome bool
	// anchor leads from the workspace to it, as the start of a rule's pattern.
	anchor string
	// origin is the checkout that the workspace is a worktree of, or "".
	origin string
}

// levels returns the home directory, and those from the repository's root down to the workspace.
func levels(workspace, origin string) (all []level) {
	repository, home := Dirs(workspace)
	for i, dir := range repository {
		all = append(all, level{dir: dir, anchor: cmp.Or(strings.Repeat("../", i), "./"), origin: origin})
	}
	if home != "" {
		all = append(all, level{dir: home, isHome: true, anchor: "./"})
	}
	slices.Reverse(all)
	return all
}
