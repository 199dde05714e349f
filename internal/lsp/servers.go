// Package lsp runs language servers, and asks them which problems a change has introduced.
package lsp

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/safefile"
)

// Server describes a language server.
type Server struct {
	Name string
	config.LanguageServer
	// Project has the names of files that configure a project, and patterns with a slash, from the root,
	// for where its libraries lie. A change to any of them starts the server afresh.
	Project []string
	// diagnose returns the diagnostics once they are up to date. Without it, the server's capabilities decide.
	diagnose func(*client) (published, error)
	// wholeProject means that it also checks files that are not open, and watchesFiles that it ignores our word on those.
	wholeProject, watchesFiles bool
	// endlessProgress means that it reports the start of its work, and not always the end.
	endlessProgress bool
	// settings returns the answers to workspace/configuration, by section.
	settings func(root string) map[string]any
}

func builtIn() []Server {
	row := func(command, extensions string, options map[string]any) config.LanguageServer {
		return config.LanguageServer{Command: strings.Fields(command), Extensions: strings.Fields(extensions), Options: options}
	}
	return []Server{{
		Name: "gopls",
		LanguageServer: row("gopls", ".go", object{
			"diagnosticsDelay": "0s", "verboseWorkDoneProgress": true, "staticcheck": false,
			// These only warn, and would first analyse every dependency.
			"analyses": object{
				"deprecated": false, "inline": false, "lostcancel": false, "newexpr": false, "nilness": false, "printf": false, "unusedwrite": false, "yield": false,
			},
		}),
		Project:      []string{"go.mod", "go.sum", "go.work"},
		diagnose:     (*client).awaitProgress,
		wholeProject: true,
	}, {
		Name: "typescript-language-server",
		LanguageServer: row("typescript-language-server --stdio", ".ts .tsx .mts .cts .js .jsx .mjs .cjs",
			map[string]any{"disableAutomaticTypingAcquisition": true, "tsserver": map[string]any{"useSyntaxServer": "never"}}),
		Project:      []string{"tsconfig.json", "jsconfig.json", "package.json", "./node_modules/*"},
		diagnose:     (*client).askTSServer,
		watchesFiles: true,
	}, {
		Name:            "pyright",
		LanguageServer:  row("pyright-langserver --stdio", ".py .pyi", nil),
		Project:         []string{"pyproject.toml", "pyrightconfig.json", "./*venv/lib/*/site-packages"},
		settings:        pythonSettings,
		endlessProgress: true,
	}, {
		Name:           "rust-analyzer",
		LanguageServer: row("rust-analyzer", ".rs", map[string]any{"checkOnSave": false}),
		Project:        []string{"Cargo.toml"},
	}, {
		Name:           "clangd",
		LanguageServer: row("clangd --background-index=false --use-dirty-headers --log=error", ".c .h .cc .cpp .cxx .hh .hpp", nil),
		Project:        []string{"compile_commands.json", "compile_flags.txt", ".clangd"},
	}}
}

// pythonSettings names the project's virtual environment, which is not on a server's PATH.
func pythonSettings(root string) map[string]any {
	for _, dir := range []string{os.Getenv("VIRTUAL_ENV"), filepath.Join(root, ".venv"), filepath.Join(root, "venv")} {
		if python := filepath.Join(dir, "bin", "python"); dir != "" && safefile.Exists(python) {
			return map[string]any{"python": map[string]any{"pythonPath": python}}
		}
	}
	return nil
}

// Servers returns those that the settings leave on, the user's own first. An entry with a built-in name changes that server.
func Servers(settings config.LSP) []Server {
	if !settings.Enabled || os.Getenv("ZETTCODE_NO_LSP") != "" {
		return nil
	}
	var own []Server
	rest := builtIn()
	for _, name := range slices.Sorted(maps.Keys(settings.Servers)) {
		server, entry := Server{Name: name}, settings.Servers[name]
		if i := slices.IndexFunc(rest, func(s Server) bool { return strings.EqualFold(s.Name, name) }); i >= 0 {
			server = rest[i]
			rest = slices.Delete(rest, i, i+1)
		}
		own = append(own, server.with(entry))
	}
	return slices.DeleteFunc(append(own, rest...), func(s Server) bool {
		return slices.ContainsFunc(settings.Disable, func(name string) bool { return strings.EqualFold(name, s.Name) })
	})
}

func (s Server) with(entry config.LanguageServer) Server {
	if len(entry.Command) > 0 {
		s.Command = entry.Command
	}
	if len(entry.Extensions) > 0 {
		s.Extensions = entry.Extensions
	}
	options := map[string]any{}
	maps.Copy(options, s.Options)
	maps.Copy(options, entry.Options)
	s.Options, s.Language = options, entry.Language
	return s
}

func (s Server) handles(path string) bool {
	return slices.Contains(s.Extensions, strings.ToLower(filepath.Ext(path)))
}

func (s Server) languageOf(path string) string {
	if s.Language != "" {
		return s.Language
	}
	switch extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")); extension {
	case "ts", "mts", "cts":
		return "typescript"
	case "js", "mjs", "cjs":
		return "javascript"
	case "tsx":
		return "typescriptreact"
	case "jsx":
		return "javascriptreact"
	case "py", "pyi":
		return "python"
	case "rs":
		return "rust"
	case "cc", "cxx", "h", "hh", "hpp":
		return "cpp"
	default:
		return extension
	}
}

// Find returns the path of the server's program, or nothing. Only a path in the settings can name one in the workspace.
func (s Server) Find(workspace string) string {
	name, _ := safefile.ExpandHome(s.Command[0])
	if filepath.IsAbs(name) {
		program, _ := exec.LookPath(name)
		return program
	}
	for _, dir := range searchPath(workspace) {
		program, err := exec.LookPath(filepath.Join(dir, name))
		if err == nil && !isPlanted(program, workspace) {
			return program
		}
	}
	return ""
}

// searchPath is PATH without the directories that a project could put a program in.
func searchPath(workspace string) []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) || isPlanted(dir, workspace) })
}

func isPlanted(path, workspace string) bool {
	root := safefile.RealPath(workspace)
	return safefile.Within(filepath.Clean(path), workspace) || safefile.Within(safefile.RealPath(filepath.Dir(path)), root) || safefile.Within(safefile.RealPath(path), root)
}
