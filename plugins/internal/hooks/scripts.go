package hooks

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
)

// Pin returns a line with the fingerprint of each script of the project that the hooks name. From then on, none runs unless
// all still have theirs: the model may edit such a file unasked, and a hook runs outside the sandbox.
func (g *Group) Pin(workspace string) (lines []string) {
	pinned := map[string]string{}
	for _, hook := range g.Hooks {
		for _, script := range hook.scripts(g.ProjectDir) {
			if path := safefile.Under(workspace, script); safefile.Within(filepath.Clean(path), g.ProjectDir) {
				pinned[script] = fingerprint(path)
			}
		}
	}
	scripts := slices.Sorted(maps.Keys(pinned))
	g.Verify = func(dir string) error {
		for _, script := range scripts {
			path := safefile.Under(dir, script)
			if now := fingerprint(path); now != pinned[script] && now != "" {
				return fmt.Errorf("%s has changed. Use /reload to review and trust it", filepath.Clean(path))
			}
		}
		return nil
	}
	for _, script := range scripts {
		if pinned[script] != "" {
			lines = append(lines, "from "+strings.TrimPrefix(script, g.ProjectDir+"/")+", SHA-256 "+pinned[script])
		}
	}
	return lines
}

// fingerprint is empty for what is no regular file.
func fingerprint(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	sum := sha256.New()
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		_, _ = io.Copy(sum, file) // A part has another sum than the whole.
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// scripts returns the paths that the command starts as programs, or gives to an interpreter.
func (h Hook) scripts(projectDir string) (paths []string) {
	// The stand-in is one word however the variable is quoted.
	const standIn = "/CLAUDE_PROJECT_DIR"
	line := strings.NewReplacer("$CLAUDE_PROJECT_DIR", standIn, "${CLAUDE_PROJECT_DIR}", standIn, "${CLAUDE_PROJECT_DIR:-.}", standIn).Replace(h.commandLine())
	for _, command := range bash.Parse(line).Commands {
		readings, _ := command.Readings()
		for _, reading := range readings {
			word := scriptOf(reading)
			if !word.IsLiteral() || !strings.ContainsAny(word.Text, "/.") {
				continue
			}
			for _, path := range command.Dirs.Resolve(".", word) {
				paths = append(paths, strings.Replace(filepath.ToSlash(filepath.Clean(path)), standIn, projectDir, 1))
			}
		}
	}
	return paths
}

func scriptOf(command bash.Command) bash.Word {
	const interpreters = "sh bash zsh dash source . python node bun deno tsx ts-node ruby perl php pwsh go"
	words, program := command.Words, command.Program()
	if plain.Listed(interpreters, program) || strings.HasPrefix(program, "python") {
		words = slices.DeleteFunc(slices.Clone(words[1:]), func(word bash.Word) bool { return strings.HasPrefix(word.Text, "-") || word.Text == "run" })
	}
	if len(words) == 0 {
		return bash.Word{}
	}
	return words[0]
}
