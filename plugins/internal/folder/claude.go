package folder

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/internal/jsondoc"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/plugins/internal/hooks"
	"github.com/zettcode/zettcode/plugins/internal/source"
	"github.com/zettcode/zettcode/plugins/mcp"
)

// The files of a plugin in Claude Code's layout. Each is optional.
const (
	claudeManifest = ".claude-plugin/plugin.json"
	claudeHooks    = "hooks/hooks.json"
	claudeServers  = ".mcp.json"
)

// hasClaudeLayout reports whether a folder has anything that such a plugin brings.
func hasClaudeLayout(dir source.Dir) bool {
	return slices.ContainsFunc([]string{claudeManifest, claudeHooks, claudeServers, "commands", "agents", "skills", "SKILL.md"}, func(name string) bool {
		return safefile.Exists(dir.Join(name).Path)
	})
}

// claudeReader fills in a folder in Claude Code's layout. A broken part is a problem, and the rest still loads.
type claudeReader struct {
	*Folder
	report   *source.Report
	problems []error
}

func openClaude(dir source.Dir, name string, report *source.Report) (*Folder, []error) {
	r := claudeReader{Folder: &Folder{Dir: dir, Path: dir.Path, texts: map[string][]byte{}}, report: report}
	r.claudePaths = map[string][]string{"skills": {"skills"}, "agents": {"agents"}, "commands": {"commands"}}
	if !safefile.Exists(dir.Join("skills").Path) && safefile.Exists(dir.Join("SKILL.md").Path) {
		r.claudePaths["skills"] = []string{"."}
	}
	if file, ok := r.read(claudeManifest); ok {
		r.readManifest(file)
	}
	// Without its manifest nobody knows what the plugin is made of.
	if r.Path == dir.Path && len(r.problems) > 0 {
		return nil, r.problems
	}
	r.manifest.Name = cmp.Or(source.Name(r.manifest.Name), source.Name(name))
	r.addHooks(claudeHooks)
	r.addServers(claudeServers)
	for _, name := range []string{".lsp.json", "settings.json", "output-styles", "workflows", "monitors", "themes", "bin"} {
		if unused := dir.Join(name).Path; safefile.Exists(unused) {
			report.Unused(unused, "", noSuchPart)
		}
	}
	return r.Folder, r.problems
}

const noSuchPart = "of a plugin, zettcode takes commands, skills, agents, hooks and MCP servers"

// read reads each file once. A missing one is no problem.
func (r *claudeReader) read(name string) (file source.File, ok bool) {
	if _, done := r.texts[name]; done {
		return file, false
	}
	file, err := r.Dir.Read(name, maxFile)
	if err != nil {
		if !safefile.IsMissing(err) {
			r.problems = append(r.problems, err)
		}
		return file, false
	}
	r.texts[name] = file.Data
	return file, true
}

func (r *claudeReader) readManifest(file source.File) {
	root, syntax := jsondoc.Parse(file.Text())
	if syntax != nil {
		r.problems = append(r.problems, fmt.Errorf("%s:%d: %s", file.Path, syntax.Line, syntax.Message))
		return
	}
	r.Path = file.Path
	r.report.Used(file.Path, "plugin")
	for key, value := range root.All() {
		switch key {
		case "$schema", "displayName", "version", "description", "author", "homepage", "repository", "license", "keywords", "category", "metadata":
		case "name":
			r.manifest.Name = value.Str
		case "skills":
			r.claudePaths[key] = append(r.claudePaths[key], r.paths(key, value)...)
		case "commands", "agents":
			r.claudePaths[key] = r.paths(key, value)
		case "hooks":
			r.readHooksKey(value)
		case "mcpServers":
			r.readServersKey(file, value)
		default:
			r.report.Unused(file.Path, key, noSuchPart)
		}
	}
}

func (r *claudeReader) readHooksKey(value jsondoc.Value) {
	if !value.IsObject() {
		for _, name := range r.paths("hooks", value) {
			r.addHooks(name)
		}
		return
	}
	if inner := value.Field("hooks"); inner.Exists() {
		value = inner
	}
	parsed, problems := hooks.Parse(r.Path, value, r.report)
	r.claudeHooks, r.problems = append(r.claudeHooks, parsed...), append(r.problems, problems...)
}

func (r *claudeReader) readServersKey(manifest source.File, value jsondoc.Value) {
	if value.IsObject() {
		r.parseServers(manifest)
		return
	}
	for _, name := range r.paths("mcpServers", value) {
		r.addServers(name)
	}
}

// paths returns those that a key of the manifest names, as one text or a list.
func (r *claudeReader) paths(key string, value jsondoc.Value) (names []string) {
	for _, entry := range value.Array() {
		name := path.Clean(strings.TrimPrefix(entry.Str, "${CLAUDE_PLUGIN_ROOT}/"))
		switch {
		case entry.Type != gjson.String || !filepath.IsLocal(name):
			r.problems = append(r.problems, fmt.Errorf(`%s:%d: %s: must be paths in the plugin's folder, such as "./%[3]s"`, r.Path, value.Line(), key))
		case !safefile.Exists(r.Dir.Join(name).Path):
			r.problems = append(r.problems, fmt.Errorf("%s:%d: %s: there is no %s", r.Path, value.Line(), key, name))
		default:
			names = append(names, name)
		}
	}
	return names
}

func (r *claudeReader) addHooks(name string) {
	if file, ok := r.read(name); ok {
		parsed, problems := hooks.ParseFile(file.Path, file.Text(), r.report)
		r.claudeHooks, r.problems = append(r.claudeHooks, parsed...), append(r.problems, problems...)
	}
}

func (r *claudeReader) addServers(name string) {
	if file, ok := r.read(name); ok {
		r.parseServers(file)
	}
}

func (r *claudeReader) parseServers(file source.File) {
	servers, problems := mcp.Read(file, r.report)
	r.problems = append(r.problems, problems...)
	for _, server := range servers {
		r.Servers = append(r.Servers, server.With("CLAUDE_PLUGIN_ROOT", r.Dir.Path))
	}
}
