package folder

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/jsondoc"
	"github.com/zettcode/zettcode/internal/project"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/plugins/internal/source"
)

// installedList is where Claude Code notes the plugins that it has installed, in its directory of plugins.
const installedList = "installed_plugins.json"

// Find returns the plugin folders, and what is wrong with them and with the others.
// The user's come first: a workspace cannot take the name of a plugin that guards it.
func Find(finder *source.Finder, settings []project.File, disabled func(name string) bool) (folders []*Folder, problems []error) {
	s := search{finder: finder, disabled: disabled, enabled: project.EnabledPlugins(settings)}
	for _, base := range slices.Backward(finder.Bases(config.ScopeBoth)) {
		for _, found := range finder.FindIn(base, source.DirName+"/plugins", ".claude/plugins") {
			dir, foreign := found.Dir(), strings.HasPrefix(found.Name, ".claude")
			names, err := dir.List()
			if err != nil {
				s.problems = append(s.problems, err)
			}
			for _, name := range names {
				if name == installedList && foreign && !base.InWorkspace() {
					s.addInstalled(dir)
				} else {
					s.add(dir.Join(name), name, foreign)
				}
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.enabled)) {
		finder.Unused(s.enabled[id].Path, "enabledPlugins."+id, "Claude Code has not installed it. Install it there, or put its folder in .zettcode/plugins")
	}
	return s.folders, s.problems
}

type search struct {
	finder   *source.Finder
	disabled func(name string) bool
	// enabled has the settings file that turns on each of Claude Code's plugins, until the plugin is found.
	enabled  map[string]project.File
	folders  []*Folder
	problems []error
}

// add returns the folder, or nil if it is left out.
func (s *search) add(dir source.Dir, name string, foreign bool) *Folder {
	var f *Folder
	var problems []error
	if !s.disabled(name) {
		f, problems = s.open(dir, name, foreign)
	}
	if s.disabled(name) || f != nil && s.disabled(f.Name()) {
		s.finder.Unused(dir.Path, "", "plugins.disable names it")
		return nil
	}
	for _, err := range problems {
		s.problems = append(s.problems, fmt.Errorf("plugin %s: %w", name, err))
	}
	if f != nil {
		f.Foreign, s.folders = foreign, append(s.folders, f)
	}
	return f
}

// open returns nothing for what is no plugin, and was not meant to be one.
func (s *search) open(dir source.Dir, name string, foreign bool) (*Folder, []error) {
	switch f, err := openOwn(dir, name); {
	case err == nil:
		s.finder.Used(f.Path, "plugin")
		for _, other := range s.finder.FindIn(dir, claudeManifest, claudeHooks, claudeServers) {
			s.finder.Unused(other.Path(), "", Manifest+" takes its place")
		}
		return f, nil
	case !safefile.IsMissing(err):
		return nil, []error{err}
	}
	if hasClaudeLayout(dir) {
		if !s.finder.AllowsForeign(dir.Path) {
			return nil, nil
		}
		return openClaude(dir, name, &s.finder.Report)
	}
	if entries, _ := dir.List(); len(entries) == 0 || foreign {
		return nil, nil
	}
	return nil, []error{fmt.Errorf("%s has no %s", dir.Path, Manifest)}
}

// addInstalled adds the plugins that Claude Code has installed and turned on.
func (s *search) addInstalled(dir source.Dir) {
	file, err := dir.Read(installedList, 4*maxFile)
	if err != nil {
		s.problems = append(s.problems, err)
		return
	}
	root, syntax := jsondoc.Parse(file.Text())
	if syntax != nil {
		s.problems = append(s.problems, fmt.Errorf("%s:%d: %s", file.Path, syntax.Line, syntax.Message))
		return
	}
	s.finder.Used(file.Path, "list of plugins")
	// The order of the plugins is part of each request, so it must not follow that of the file.
	all := maps.Collect(root.Field("plugins").All())
	for _, id := range slices.Sorted(maps.Keys(all)) {
		var path string
		for _, install := range all[id].Array() {
			if dir := install.Get("projectPath").Str; dir == "" && path == "" || s.isProject(dir) {
				path = install.Get("installPath").Str
			}
		}
		switch name, _, _ := strings.Cut(id, "@"); {
		case path == "":
			s.finder.Unused(file.Path, id, "it is installed for another project")
		case s.enabled[id].Path == "":
			s.finder.Unused(file.Path, id, "no enabledPlugins of Claude Code's settings turns it on")
		case !hasClaudeLayout(dir.At(path)):
			s.finder.Unused(file.Path, id, "its folder is gone, or has no commands, skills, agents, hooks or MCP servers")
		default:
			if f := s.add(dir.At(path), name, true); f != nil {
				f.EnabledByProject = !s.enabled[id].InHome
			}
		}
		delete(s.enabled, id)
	}
}

func (s *search) isProject(path string) bool {
	return path != "" && slices.ContainsFunc(s.finder.Bases(config.ScopeWorkspace), func(base source.Dir) bool { return base.Path == safefile.RealPath(path) })
}
