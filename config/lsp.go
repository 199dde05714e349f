package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// LSP is the [lsp] table.
type LSP struct {
	Enabled        bool                      `toml:"enabled" doc:"Have the language servers on PATH check edits. Setting ZETTCODE_NO_LSP turns them off too."`
	Disable        []string                  `toml:"disable" doc:"The names of servers to leave out."`
	MaxMemoryMB    int                       `toml:"max_memory_mb" doc:"A server that takes more is stopped. It is measured on Linux only."`
	TimeoutSeconds int                       `toml:"timeout_seconds" doc:"A server that takes longer for one check is stopped."`
	Servers        map[string]LanguageServer `toml:"servers" doc:"More servers, or changes to the built-in ones, each in a table [lsp.servers.NAME]."`
}

// LanguageServer is one [lsp.servers.NAME] table.
type LanguageServer struct {
	Command    []string       `toml:"command" doc:"The program, by name or absolute path, and its arguments."`
	Extensions []string       `toml:"extensions" doc:"The endings of the files that it checks."`
	Language   string         `toml:"language" doc:"The protocol's id for their language. Unset, it follows from the ending."`
	Options    map[string]any `toml:"options" doc:"Its initialization options."`
}

// builtInServers are the names that need no command.
var builtInServers = [...]string{"gopls", "typescript-language-server", "pyright", "rust-analyzer", "clangd"}

func (l *LSP) normalize() error {
	known := slices.Concat(builtInServers[:], slices.Sorted(maps.Keys(l.Servers)))
	for _, name := range known[len(builtInServers):] {
		server, key := l.Servers[name], "lsp.servers."+name
		for i, extension := range server.Extensions {
			server.Extensions[i] = "." + strings.ToLower(strings.TrimLeft(strings.TrimSpace(extension), "*."))
		}
		isBuiltIn := slices.Contains(builtInServers[:], strings.ToLower(name))
		program := append(slices.Clone(server.Command), "")[0]
		isName := program != "" && !strings.ContainsAny(program, `/\ `)
		err := cmp.Or(
			require(isBuiltIn || len(server.Command) > 0, key, `needs a command, such as command = ["zls"]`),
			require(isBuiltIn || len(server.Extensions) > 0, key, `needs the endings of its files, such as extensions = [".zig"]`),
			require(len(server.Command) == 0 || isName || filepath.IsAbs(program) || strings.HasPrefix(program, "~/"), key+".command",
				`must start with a program's name or absolute path, and have each argument apart, as in ["taplo", "lsp", "stdio"]`),
			require(!slices.ContainsFunc(server.Extensions, func(e string) bool { return e == "." || strings.ContainsAny(e[1:], "., ") }), key+".extensions",
				`must each be the last ending of a name, as in [".c", ".h"]`),
		)
		if err != nil {
			return err
		}
	}
	for i, name := range l.Disable {
		l.Disable[i] = strings.TrimSpace(name)
		if !slices.ContainsFunc(known, func(other string) bool { return strings.EqualFold(other, l.Disable[i]) }) {
			return invalid("lsp.disable", "there is no server %q. The servers are: %s", name, strings.Join(known, ", "))
		}
	}
	return cmp.Or(
		require(l.MaxMemoryMB >= 1, "lsp.max_memory_mb", "must be at least 1"),
		require(l.TimeoutSeconds >= 1 && l.TimeoutSeconds <= 3600, "lsp.timeout_seconds", "must be from 1 to 3600"),
	)
}

func (l LSP) clone() LSP {
	l.Disable, l.Servers = slices.Clone(l.Disable), maps.Clone(l.Servers)
	for name, server := range l.Servers {
		server.Command, server.Extensions, server.Options = slices.Clone(server.Command), slices.Clone(server.Extensions), cloneTable(server.Options)
		l.Servers[name] = server
	}
	return l
}
