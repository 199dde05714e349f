package walk

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/zettcode/zettcode/internal/safefile"
)

// UserExcludes returns the path of the user's own ignore file, where people list their secrets and editors' files.
func UserExcludes() string {
	home, _ := os.UserHomeDir()
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	configs := []string{filepath.Join(dir, "config"), filepath.Join(home, ".gitconfig")}
	if only := os.Getenv("GIT_CONFIG_GLOBAL"); only != "" {
		configs = []string{only}
	}
	path := filepath.Join(dir, "ignore")
	for _, config := range configs {
		path = cmp.Or(excludesIn(config, 0), path)
	}
	path, _ = filepath.EvalSymlinks(path)
	return path
}

// excludesIn returns the last core.excludesFile in a config file and its includes. Asking git would cost each search a process.
func excludesIn(config string, depth int) (path string) {
	const deepest = 4
	resolved, _ := filepath.EvalSymlinks(config)
	section := ""
	for line := range strings.Lines(read(resolved)) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
			section, line, _ = strings.Cut(rest, "]")
		}
		key, value, _ := strings.Cut(line, "=")
		switch name := strings.ToLower(section + "." + strings.TrimSpace(key)); {
		case name == "core.excludesfile":
			path = configPath(value)
		case name == "include.path" && depth < deepest:
			path = cmp.Or(excludesIn(safefile.Under(filepath.Dir(config), configPath(value)), depth+1), path)
		}
	}
	return path
}

func configPath(value string) string {
	if quoted, ok := strings.CutPrefix(strings.TrimSpace(value), `"`); ok {
		value, _, _ = strings.Cut(quoted, `"`)
	} else if comment := strings.IndexAny(value, "#;"); comment >= 0 {
		value = value[:comment]
	}
	path, _ := safefile.ExpandHome(strings.ReplaceAll(strings.TrimSpace(value), `\\`, `\`))
	return path
}
