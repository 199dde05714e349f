package actors

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/tools"
)

// proseExtensions are those of files that no build or test would check.
var proseExtensions = []string{".md", ".markdown", ".txt", ".rst", ".adoc", ".org", ".csv", ".log", ".svg", ".gitignore"}

func isCode(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	if extension := filepath.Ext(name); extension != "" {
		return name == "cmakelists.txt" || !slices.Contains(proseExtensions, extension)
	}
	return slices.Contains([]string{"makefile", "dockerfile", "justfile", "gemfile", "rakefile", "build"}, name)
}

// activityOf says what a call that ran did to the workspace in dir. A tool of unknown effect may well run tests.
func activityOf(call Call, dir string, failed bool) turn.Activity {
	switch {
	case call.needs().Command != "" || call.Tool.Effect == tools.Acts:
		return turn.RanCommand
	case !failed && slices.ContainsFunc(call.Access.Writes, func(path string) bool { return safefile.Within(path, dir) && isCode(path) }):
		return turn.ChangedCode
	}
	return 0
}

// ownCommands runs the user's commands and checks, also where the model has no shell.
var ownCommands = sync.OnceValue(func() *Toolbox { return NewToolbox([]tools.Tool{tools.RunShell()}) })

func (r *Request) commandTools() *Toolbox { return cmp.Or(r.CommandTools, ownCommands()) }
