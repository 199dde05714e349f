package settings

import (
	"maps"

	"github.com/zettcode/zettcode/config"
)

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
