package project

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/jsondoc"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/messages"
)

// readClaude reads a settings.json or a settings.local.json.
func (l level) readClaude(file *File, text string) *config.Error {
	root, syntax := jsondoc.Parse(text)
	if syntax != nil {
		return file.undecodable(&config.Error{Line: syntax.Line, Message: syntax.Message}, text)
	}
	for key, value := range root.All() {
		switch {
		case key == "$schema" || value.IsNull():
		case key == "disabledMcpjsonServers" && !l.isHome:
			for _, name := range value.All() {
				file.DisabledServers = append(file.DisabledServers, name.Str)
			}
		case key == "enabledPlugins":
			file.Plugins = switches(value)
		case key == "hooks":
			file.Hooks = value
		case key == "disableAllHooks":
			file.NoHooks = value.Bool()
		case key == "permissions":
			if problem := readPermissions(file, value, l.claudeAnchors(file)); problem != nil {
				return problem
			}
		case key == "deny":
			readMisplaced(file, key, value, l.claudeAnchors(file))
		case isSlip(key, "permissions") && value.Field("deny").Exists():
			readMisplaced(file, key, value.Field("deny"), l.claudeAnchors(file))
		default:
			file.Unused = append(file.Unused, Unused{key, whyUnused(key)})
		}
	}
	return nil
}

func switches(object jsondoc.Value) map[string]bool {
	on := map[string]bool{}
	for name, value := range object.All() {
		on[name] = value.Bool()
	}
	return on
}

// EnabledPlugins returns the file that turns on each of Claude Code's plugins. The last file that names one decides,
// but no project can turn off one of the user's, which may guard against it.
func EnabledPlugins(files []File) map[string]File {
	enabled := map[string]File{}
	for _, file := range files {
		for id, on := range file.Plugins {
			switch {
			case enabled[id].InHome && !file.InHome:
			case on:
				enabled[id] = file
			default:
				delete(enabled, id)
			}
		}
	}
	return enabled
}

// claudeAnchors also holds the guards of a directory above the workspace as they would hold in a session that starts there.
func (l level) claudeAnchors(file *File) rules.Anchors {
	anchors := rules.Anchors{Relative: []string{l.anchor, "./"}, Slash: []string{l.anchor}}
	switch moved := Moved(".claude/"); {
	case l.isHome && moved != "":
		anchors.Slash = []string{"//" + strings.TrimPrefix(filepath.ToSlash(moved), "/") + "/"}
	case l.isHome:
		anchors.Slash = []string{"~/.claude/"}
	case filepath.Base(file.Path) == "settings.local.json":
		anchors.Slash = []string{"./", l.anchor}
	}
	return anchors
}

func readPermissions(file *File, permissions jsondoc.Value, anchors rules.Anchors) *config.Error {
	if !permissions.IsObject() {
		return file.broken(&config.Error{Line: permissions.Line(), Key: "permissions", Message: `must be an object, with lists of rules under "allow" and the like`}, permissions.Raw)
	}
	actions := map[string]messages.RuleAction{
		"deny": messages.RuleDeny, "ask": messages.RuleAsk, "allow": messages.RuleAllow, "additionalDirectories": messages.RuleDirectory,
	}
	for name, list := range permissions.All() {
		key := "permissions." + name
		switch action, known := actions[name]; {
		case list.IsNull():
		case !known && isSlip(name, "deny") && list.IsArray():
			readMisplaced(file, key, list, anchors)
		case !known:
			file.Unused = append(file.Unused, Unused{key, whyUnused(name)})
		default:
			for _, problem := range readList(file, key, action, list, anchors) {
				if action == messages.RuleDeny {
					return problem
				}
				file.note(problem)
			}
		}
	}
	return nil
}

// readMisplaced takes deny rules under a key that Claude Code passes over.
func readMisplaced(file *File, key string, list jsondoc.Value, anchors rules.Anchors) {
	file.note(&config.Error{Line: list.Line(), Key: key, Message: `is no key of these settings, and is read as "permissions": {"deny": […]}. Write that`})
	for _, problem := range readList(file, key, messages.RuleDeny, list, anchors) {
		file.note(problem)
	}
}

func readList(file *File, key string, action messages.RuleAction, list jsondoc.Value, anchors rules.Anchors) (problems []*config.Error) {
	if !list.IsArray() {
		return []*config.Error{{Line: list.Line(), Key: key, Message: "must be a list. Put it in [ and ]"}}
	}
	for _, entry := range list.All() {
		var texts []string
		var err error
		switch {
		case entry.IsNull():
		case entry.Type != gjson.String:
			err = errors.New("each entry must be text in quotes")
		case action == messages.RuleDirectory:
			err = file.addDirectory(entry.Str)
		default:
			texts, err = rules.FromClaude(action, entry.Str, anchors)
		}
		for _, text := range texts {
			file.addRule(action, text)
		}
		if reason, ok := errors.AsType[rules.Inapplicable](err); ok {
			file.Unused = append(file.Unused, Unused{key + " " + plain.Line(entry.Str, 80), string(reason)})
		} else if err != nil {
			problems = append(problems, &config.Error{Line: entry.Line(), Key: key, Message: err.Error()})
		}
	}
	return problems
}

// isSlip reports whether a key is nearly another.
func isSlip(key, meant string) bool {
	return strings.HasPrefix(plain.Suggest(key, []string{meant}), "Did you mean")
}

func whyUnused(key string) string {
	switch key {
	case "defaultMode", "disableBypassPermissionsMode", "disableAutoMode":
		return onlyUsers("the permission level")
	case "model", "availableModels", "effortLevel", "alwaysThinkingEnabled":
		return onlyUsers("the model")
	case "apiKeyHelper", "forceLoginMethod", "awsAuthRefresh", "awsCredentialExport":
		return onlyUsers("a key")
	case "env":
		return "a variable could change the endpoint or what commands run. Set it in your shell"
	case "sandbox":
		return "zettcode's own sandbox follows the level safe and the permission rules"
	case "ignorePatterns":
		return "Claude Code has replaced it by rules. Write Read(PATTERN) in permissions.deny"
	case "enableAllProjectMcpServers", "enabledMcpjsonServers":
		return "a project's MCP servers start once you trust them"
	case "extraKnownMarketplaces":
		return "zettcode installs no plugins. Put a plugin's folder in .zettcode/plugins"
	}
	return "zettcode has no such setting"
}

func onlyUsers(what string) string { return "only your own zettcode settings choose " + what }
