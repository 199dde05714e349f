package skills

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/prompt"
	"github.com/zettcode/zettcode/plugins/internal/source"
)

const (
	maxName        = 256
	maxDescription = 1024
	// maxHead is read of each skill at the start.
	maxHead = 32 << 10
)

func roots(finder *source.Finder, settings *config.Config, more []source.Location) (all []source.Location) {
	for _, root := range settings.Skills.Roots {
		dir := source.Dir{Path: root}
		if names, ok := source.Below(settings.Workspace, root); ok {
			dir = finder.Bases(config.ScopeWorkspace)[0].Join(names...)
		}
		all = append(all, source.Location{Dir: dir})
	}
	all = append(all, finder.Locations(settings.Skills.Scope, source.DirName+"/skills", ".agents/skills", ".claude/skills")...)
	for _, location := range more {
		if location.In(settings.Skills.Scope) {
			all = append(all, location)
		}
	}
	return all
}

// scanner collects skills. Of two with one name, the first counts.
type scanner struct {
	workspace string
	report    *source.Report
	expander  prompt.Expander

	skills   skillList
	commands []plugins.Command
	problems []error
	// paths has the file of each skill, by name.
	paths map[string]string
}

// scan reads the folders in a root. A plugin may also name the folder of one skill.
func (s *scanner) scan(root source.Location) {
	names, err := root.List()
	if err != nil {
		s.problems = append(s.problems, err)
	}
	if root.Namespace != "" && slices.Contains(names, "SKILL.md") {
		names = []string{"."}
	}
	for _, name := range names {
		dir := root.Join(name)
		switch err := s.add(root, dir); {
		case safefile.IsMissing(err):
			if inside, _ := dir.List(); len(inside) > 0 || source.IsMarkdown(name) && !strings.EqualFold(name, "README.md") {
				s.report.Unused(dir.Path, "", "a skill is a folder with a SKILL.md")
			}
		case err != nil:
			s.problems = append(s.problems, err)
		}
	}
}

func (s *scanner) add(root source.Location, dir source.Dir) (err error) {
	found := skill{location: root, dir: dir, variables: root.Variables(s.workspace)}
	found.variables["CLAUDE_SKILL_DIR"] = dir.Path
	var file source.File
	for _, found.file = range []string{"SKILL.md", "skill.md", "Skill.md", "SKILL.MD"} {
		file, err = dir.Head(found.file, maxHead)
		if !safefile.IsMissing(err) {
			break
		}
	}
	if err != nil {
		return err
	}
	front, body, err := found.parse(file)
	if root.Foreign && front.Description == "" {
		front.Description = source.Summary(body)
	}
	front.Description = plain.Line(front.Description+" "+front.WhenToUse, maxDescription)
	name := cmp.Or(source.Name(front.Name), source.Name(filepath.Base(dir.Path)))
	found.Name = root.Namespace + strings.TrimPrefix(name, root.Namespace)
	found.Description, found.UserOnly = front.Description, bool(front.UserOnly)
	switch {
	case err != nil:
		return err
	case found.Description == "":
		return fmt.Errorf("%s: it has no description. Add one to its front matter that says when to use it", file.Path)
	case len(found.Name) > maxName:
		return fmt.Errorf("%s: its name is longer than %d bytes", file.Path, maxName)
	case s.paths[found.Name] != "":
		s.report.Shadowed(file.Path, s.paths[found.Name])
		return nil
	}
	s.skills, s.paths[found.Name] = append(s.skills, found), file.Path
	s.report.Used(file.Path, "skill")
	s.report.UnusedKeys(file.Path, front.Other)
	if front.IsCommand() {
		s.commands = append(s.commands, s.command(found, found.template(front.Keys, body)))
	}
	return nil
}

func (s *scanner) command(found skill, template prompt.Template) plugins.Command {
	command := s.expander.Command(template, found.read)
	expand := command.Expand
	command.Expand = func(ctx context.Context, arguments string) (string, error) {
		text, err := expand(ctx, arguments)
		if err != nil {
			return "", err
		}
		return "Follow this skill:\n" + found.wrap(text), nil
	}
	return command
}
