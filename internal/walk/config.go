package walk

import (
	"cmp"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/safefile"
)

// UserExcludes returns the path of the user's own ignore file, which counts unless git's config names another.
func UserExcludes() string { return filepath.Join(userConfigDir(), "ignore") }

func userConfigDir() string {
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
}

// gitConfig is what git's config says about ignoring files in one repository. Asking git
// would cost each search a process, and could run programs that the repository names.
type gitConfig struct {
	// repo is empty outside a repository.
	repo                    gitrepo.Repo
	excludesFile            string
	ignoreCase, perWorktree bool
	remotes                 []string
	// asksForRemotes means that an include depends on them. filesLeft bounds includes that lead in circles.
	asksForRemotes bool
	filesLeft      int
}

func readGitConfig(repo gitrepo.Repo, excludesFile string) gitConfig {
	start := gitConfig{repo: repo, excludesFile: excludesFile, filesLeft: 100}
	config := start
	config.readAll()
	if config.asksForRemotes { // They count wherever they stand.
		start.remotes = config.remotes
		config = start
		config.readAll()
	}
	if config.excludesFile != "" {
		config.excludesFile = safefile.Under(repo.Root, config.excludesFile)
	}
	return config
}

func (c *gitConfig) readAll() {
	if !isTrue(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
		c.readFile(cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	if only := os.Getenv("GIT_CONFIG_GLOBAL"); only != "" {
		c.readFile(only)
	} else {
		home, _ := os.UserHomeDir()
		c.readFile(filepath.Join(userConfigDir(), "config"))
		c.readFile(filepath.Join(home, ".gitconfig"))
	}
	if c.repo.Root != "" {
		c.readFile(filepath.Join(c.repo.CommonDir, "config"))
		if c.perWorktree {
			c.readFile(filepath.Join(c.repo.GitDir, "config.worktree"))
		}
	}
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for i := range min(count, 1000) {
		c.set(strings.ToLower(os.Getenv("GIT_CONFIG_KEY_"+strconv.Itoa(i))), os.Getenv("GIT_CONFIG_VALUE_"+strconv.Itoa(i)), "")
	}
}

func (c *gitConfig) readFile(path string) {
	if c.filesLeft == 0 {
		return
	}
	c.filesLeft--
	for name, value := range settingsIn(readLinked(path)) {
		c.set(name, value, path)
	}
}

func (c *gitConfig) set(name, value, file string) {
	condition, isConditional := strings.CutPrefix(name, "includeif.")
	condition, isPath := strings.CutSuffix(condition, ".path")
	switch {
	case name == "core.excludesfile":
		c.excludesFile, _ = safefile.ExpandHome(value)
	case name == "core.ignorecase":
		c.ignoreCase = isTrue(value)
	case name == "extensions.worktreeconfig":
		c.perWorktree = isTrue(value)
	case strings.HasPrefix(name, "remote.") && strings.HasSuffix(name, ".url"):
		c.remotes = append(c.remotes, value)
	case name == "include.path", isConditional && isPath && c.meets(condition, file):
		included, _ := safefile.ExpandHome(value)
		c.readFile(safefile.Under(filepath.Dir(file), included))
	}
}

// meets judges the condition of an includeIf in a file.
func (c *gitConfig) meets(condition, file string) bool {
	kind, pattern, _ := strings.Cut(condition, ":")
	if strings.HasSuffix(pattern, "/") && kind != "hasconfig" {
		pattern += "**"
	}
	var subjects []string
	switch {
	case c.repo.Root == "":
	case kind == "gitdir", kind == "gitdir/i":
		pattern, subjects = gitDirPattern(pattern, file), []string{filepath.ToSlash(c.repo.GitDir), filepath.ToSlash(safefile.RealPath(c.repo.GitDir))}
	case kind == "onbranch":
		if branch, ok := strings.CutPrefix(c.repo.Head(), "ref: refs/heads/"); ok {
			subjects = []string{branch}
		}
	case kind == "hasconfig" && strings.HasPrefix(pattern, "remote.*.url:"):
		pattern, subjects, c.asksForRemotes = strings.TrimPrefix(pattern, "remote.*.url:"), c.remotes, true
	}
	return slices.ContainsFunc(subjects, func(subject string) bool {
		glob := translateGlob(pattern)
		if kind == "gitdir/i" {
			glob, subject = lowerASCII(glob), lowerASCII(subject)
		}
		matches, _ := doublestar.Match(glob, subject)
		return matches
	})
}

func gitDirPattern(pattern, file string) string {
	home, _ := os.UserHomeDir()
	switch {
	case strings.HasPrefix(pattern, "~/"):
		return filepath.ToSlash(safefile.RealPath(home)) + pattern[1:]
	case strings.HasPrefix(pattern, "./"):
		return filepath.ToSlash(filepath.Dir(safefile.RealPath(file))) + pattern[1:]
	case filepath.IsAbs(pattern):
		return pattern
	}
	return "**/" + pattern
}

func isTrue(value string) bool {
	number, _ := strconv.Atoi(value)
	return number != 0 || slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(value))
}

// settingsIn yields the names and values in a config file. A name is in lower case, but for its subsection.
func settingsIn(text string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		text, section := strings.ReplaceAll(text, "\r\n", "\n"), ""
		for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
			if text[0] == '[' {
				section, text = cutSection(text[1:])
				continue
			}
			end := strings.IndexAny(text, "=\n#;")
			if end < 0 {
				end = len(text)
			}
			key, value := strings.TrimSpace(text[:end]), "true"
			text = text[end:]
			if strings.HasPrefix(text, "=") {
				value, text = cutValue(text[1:])
			} else {
				_, text, _ = strings.Cut(text, "\n")
			}
			if key != "" && !yield(section+"."+strings.ToLower(key), value) {
				return
			}
		}
	}
}

// cutSection reads `core]` or `includeIf "gitdir:[ab]/"]`.
func cutSection(text string) (section, rest string) {
	section, rest, _ = strings.Cut(text, "]")
	if name, _, quoted := strings.Cut(section, `"`); quoted {
		subsection, rest, _ := strings.Cut(text[len(name)+1:], `"]`)
		return strings.ToLower(strings.TrimSpace(name)) + "." + strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(subsection), rest
	}
	return strings.ToLower(section), rest
}

// cutValue reads a value with its quotes, escapes and continued lines, up to a comment or the end of its line.
func cutValue(text string) (value, rest string) {
	var read []byte
	kept, quoted, i := 0, false, 0
	for text = strings.TrimLeft(text, " \t"); i < len(text) && text[i] != '\n' && (quoted || text[i] != '#' && text[i] != ';'); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(text):
			i++
			if escape := strings.IndexByte(`nt\"`, text[i]); escape >= 0 {
				read = append(read, "\n\t\\\""[escape])
			}
		case !quoted && (c == ' ' || c == '\t'):
			read = append(read, c)
			continue
		default:
			read = append(read, c)
		}
		kept = len(read)
	}
	_, rest, _ = strings.Cut(text[i:], "\n")
	return string(read[:kept]), rest
}
