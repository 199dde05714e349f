package registry

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/project"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins/internal/hooks"
)

// MarkTrusted returns the files, with Trusted set where the user has trusted what one widens.
func MarkTrusted(settings *config.Config, files []project.File) []project.File {
	files = slices.Clone(files)
	for i, file := range files {
		if item := settingsItem(file); !file.Trusted && len(item.Runs) > 0 {
			files[i].Trusted = slices.Contains(readTrustFile(placeOf(file, settings)).Digests, item.digestIn(settings))
		}
	}
	return files
}

func placeOf(file project.File, settings *config.Config) string {
	if file.InHome {
		return everywhere
	}
	return ownPlace(settings)
}

func shortName(file project.File) string {
	name := filepath.Base(filepath.Dir(file.Path)) + "/" + filepath.Base(file.Path)
	if file.InHome {
		return "~/" + name
	}
	return name
}

// settingsItem says what a file widens or runs, apart from its hooks.
func settingsItem(file project.File) Item {
	item := Item{Kind: KindSettings, Name: shortName(file), Source: file.Path}
	var parts []string
	add := func(part, line string) { parts, item.Runs = append(parts, part), append(item.Runs, line) }
	for _, rule := range file.Widening.Rules {
		if rule.Action == messages.RuleDirectory {
			add("directories", "adds to the workspace "+rule.Text)
		} else {
			add("allow rules", "allows "+rule.Text)
		}
	}
	if check := file.Widening.Check; check != "" {
		add("check", "the check runs "+check)
	}
	for _, name := range slices.Sorted(maps.Keys(file.Widening.Servers)) {
		server := file.Widening.Servers[name]
		words := []string{"language server", name}
		if len(server.Command) > 0 {
			words = append(words, "runs", bash.Join(server.Command...))
		}
		if len(server.Extensions) > 0 {
			words = append(words, "for", strings.Join(server.Extensions, ", "))
		}
		// Options can name programs too.
		if options, _ := json.Marshal(server.Options); len(server.Options) > 0 {
			words = append(words, "with", string(options))
		}
		add("language servers", strings.Join(words, " "))
	}
	// The rest of the file does not wait.
	item.Name += " (" + plain.List(slices.Compact(parts)) + ")"
	return item
}

// settingsHooks is the hooks of a settings file, with what the user reviews and the place whose trust they need.
type settingsHooks struct {
	hooks.Group
	item  Item
	place string
}

// reviewProject reports the settings files, puts up for review what they widen, and returns their hooks.
func (r *Registry) reviewProject(files []project.File) (found []settingsHooks) {
	settings := &r.host.Config
	for _, file := range files {
		if file.Ignore != nil {
			r.loader.finder.Used(file.Path, "files to keep from the model")
		} else if !slices.ContainsFunc(file.Unused, func(u project.Unused) bool { return u.Key == "" }) {
			r.loader.finder.Used(file.Path, "settings")
		}
		for _, unused := range file.Unused {
			r.loader.finder.Unused(file.Path, unused.Key, unused.Reason)
		}
		r.failures.add(file.Problems...)
		if item := settingsItem(file); len(item.Runs) > 0 {
			r.trust.requestIn(placeOf(file, settings), item)
		}
		if reason := whyNoHooks(settings, files, file); reason != "" && !file.Hooks.IsNull() {
			r.loader.finder.Unused(file.Path, "hooks", reason)
		} else if own := r.readHooks(file); len(own.Hooks) > 0 {
			found = append(found, own)
		}
	}
	return found
}

// whyNoHooks lets no project turn off the user's own, which may guard against it.
func whyNoHooks(settings *config.Config, all []project.File, file project.File) string {
	if !settings.Plugins.Enabled || settings.Plugins.Disabled(hooks.Name) {
		return "[plugins] turns them off"
	}
	for _, other := range all {
		if other.NoHooks && (other.InHome || !file.InHome) {
			return shortName(other) + " sets disableAllHooks"
		}
	}
	return ""
}

func (r *Registry) readHooks(file project.File) settingsHooks {
	parsed, problems := hooks.Parse(file.Path, file.Hooks, &r.loader.finder.Report)
	r.failures.add(problems...)
	workspace, name := r.host.Config.Workspace, shortName(file)
	own := settingsHooks{hooks.Group{Name: name, Hooks: parsed, ProjectDir: file.Dir}, Item{Kind: KindHooks, Name: name, Source: file.Path}, placeOf(file, &r.host.Config)}
	for _, hook := range parsed {
		own.item.Runs = append(own.item.Runs, hook.Describe())
	}
	scripts := own.Pin(workspace)
	// The user's own are trusted once, so their digest must be the same in every workspace.
	if !file.InHome {
		own.item.Runs = append(own.item.Runs, scripts...)
	}
	return own
}

// trustedHooks returns the groups that may run.
func (r *Registry) trustedHooks() (groups []hooks.Group) {
	for _, own := range r.settingsHooks {
		if r.trust.requestIn(own.place, own.item) {
			groups = append(groups, own.Group)
		}
	}
	return groups
}
