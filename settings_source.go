package zettcode

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/safefile"
)

// settings returns the checked settings from the first source that is given.
func (o *options) settings(workspace string) (config.Config, error) {
	settings, err := o.source()
	if err != nil {
		return settings, err
	}
	if settings.Path != "" && o.ready == nil {
		o.fromFile = settings
	}
	// The changes are made again at each reload, so they must not reach the source.
	settings = settings.Clone()
	for _, change := range o.changes {
		change(&settings)
	}
	if len(settings.Models) == 0 && o.model != "" && o.path == "" && settings.Path != "" {
		if model, found := config.FromEnvironment(o.model); found {
			settings.Models = append(settings.Models, model)
		}
	}
	settings = settings.Clone()
	if err := settings.Normalize(); err != nil {
		return settings, err
	}
	if settings.Workspace, err = findWorkspace(cmp.Or(workspace, settings.Workspace)); err != nil {
		return settings, err
	}
	settings.Origin = o.origin
	if len(settings.Models) == 0 && !o.modelOptional {
		return settings, noModel(settings.Path, o.path != "")
	}
	return settings, nil
}

func (o *options) source() (config.Config, error) {
	switch {
	case o.ready != nil:
		settings := o.ready.Clone()
		for _, model := range o.models {
			if o.providers[model.Name()] == nil {
				continue
			}
			if i := slices.IndexFunc(settings.Models, func(m config.Model) bool { return m.Name() == model.Name() }); i >= 0 {
				settings.Models[i] = model
			} else {
				settings.Models = append(settings.Models, model)
			}
		}
		return settings, nil
	case len(o.models) > 0:
		settings := config.Default()
		settings.Models = o.models
		return settings, nil
	}
	settings, err := config.Load(o.path)
	if value := strings.TrimSpace(os.Getenv("ZETTCODE_REDUCED_MOTION")); value != "" {
		on, notBool := strconv.ParseBool(value)
		settings.ReducedMotion = on || notBool != nil
	}
	return settings, err
}

func noModel(path string, named bool) error {
	const add = "zettcode models add MODEL --base-url URL --token-env VARIABLE"
	problem := &ConfigError{Err: config.ErrNoModel}
	switch {
	case path == "":
		problem.Message = "No model is configured. Add one to Config.Models"
	case named:
		problem.Message = fmt.Sprintf("No model is configured in %s. Check the path, or add one with: %s --config %s", path, add, path)
	default:
		problem.Message = fmt.Sprintf("No model is configured in %s. Add one with: %s\nOr sign in with: zettcode login\nOr set OPENAI_API_KEY or ANTHROPIC_API_KEY and pass --model.", path, add)
	}
	return problem
}

// findWorkspace returns the real path of a directory, or of the current one.
func findWorkspace(path string) (string, error) {
	dir, err := config.ExpandPath(cmp.Or(path, "."))
	var info os.FileInfo
	if err == nil {
		info, err = os.Stat(dir)
	}
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s is a file", dir)
	}
	if err == nil {
		dir, err = safefile.Resolve(dir)
	}
	if err != nil {
		return "", &ConfigError{Message: fmt.Sprintf("The workspace must be a directory that exists: %v", err), Err: err}
	}
	return dir, nil
}
