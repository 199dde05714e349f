package settings

import (
	"cmp"
	"maps"

	"github.com/zettcode/zettcode/config"
)

// check returns the command that new sessions check with: an option's, or else the nearest project's, or else the settings file's.
func (s *Snapshot) check() string {
	command := s.Check
	if command == s.fileCheck {
		for _, file := range s.Project {
			command = cmp.Or(file.InEffect().Check, command)
		}
	}
	return command
}

// ResumedCheck returns the check of a session that had one of its own. Only an option's replaces it.
func (s *Snapshot) ResumedCheck(own string) string {
	if s.Check != s.fileCheck {
		return s.Check
	}
	return own
}

// LanguageServers returns the user's [lsp] table with those of the project on top.
func (s *Snapshot) LanguageServers() config.LSP {
	lsp := s.Clone().LSP
	for _, file := range s.Project {
		project := file.InEffect()
		lsp.Enabled, lsp.Disable = lsp.Enabled && !project.NoServers, append(lsp.Disable, project.Disable...)
		if lsp.Servers == nil {
			lsp.Servers = maps.Clone(project.Servers)
		} else {
			maps.Copy(lsp.Servers, project.Servers)
		}
	}
	return lsp
}
