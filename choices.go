package zettcode

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/builtin"
)

// Models returns the configured models.
func (c *Client) Models() []ModelInfo {
	c.mu.Lock()
	defer c.mu.Unlock()
	return describeModels(c.settings.Models, c.model.Name())
}

// Model returns the model that the next run will use.
func (c *Client) Model() ModelInfo {
	models := c.Models()
	return models[slices.IndexFunc(models, func(m ModelInfo) bool { return m.Active })]
}

// UseModel switches to the model that is shown under a name or, failing that, has it as its id.
// It applies from the next run. The effort moves to the nearest that the model accepts.
func (c *Client) UseModel(name string) (ModelInfo, error) {
	err := c.change(func() error {
		index, err := c.settings.FindModel(name)
		if err != nil {
			return err
		}
		return c.activate(c.settings.Models[index])
	})
	return c.Model(), err
}

// Effort returns the effort of the next run.
func (c *Client) Effort() Effort {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.settings.ReasoningEffort
}

// Efforts returns the efforts that the current model accepts.
func (c *Client) Efforts() []Effort { return c.Model().Efforts }

// UseEffort sets the effort, from the next run.
func (c *Client) UseEffort(effort Effort) error {
	return c.change(func() error { return c.setEffort(effort) })
}

// Permission returns the permission level.
func (c *Client) Permission() Permission {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.settings.ShellApproval
}

// Permissions returns every level, from fewest rights to most.
func (c *Client) Permissions() []Permission { return messages.Permissions() }

// UsePermission sets the level of all the client's sessions. It applies from the next command, also in mid-run.
func (c *Client) UsePermission(level Permission) error {
	return c.change(func() (err error) {
		if level, err = config.ParsePermission(level); err == nil {
			err = c.workspace.UsePermission(level)
		}
		if err == nil {
			c.settings.ShellApproval = level
		}
		return err
	})
}

// CompactChange is the outcome of [Client.UseCompactPercent].
type CompactChange struct {
	ModelInfo
	// Unsaved is why the config file was not rewritten. The change then lasts as long as the client.
	Unsaved error
}

// UseCompactPercent sets the share of the current model's window at which a
// conversation is compacted, from the next run, and saves it in the config file.
func (c *Client) UseCompactPercent(percent float64) (CompactChange, error) {
	var path, name string
	set := func(model *config.Model) { model.CompactPercent = percent }
	err := c.change(func() error {
		if err := config.CheckCompactPercent(percent); err != nil {
			return err
		}
		path, name = c.settings.Path, c.model.Name()
		index, err := c.settings.FindModel(name)
		set(&c.settings.Models[index])
		set(&c.model.Model)
		return err
	})
	change := CompactChange{ModelInfo: c.Model()}
	switch {
	case err != nil:
	case path == "":
		change.Unsaved = errors.New("the settings were given in code, not in a file")
	default:
		change.Unsaved = config.UpdateModel(path, name, set)
	}
	return change, err
}

// ReloadModels takes up changes to the models of the config file. The current model stays, if it is still there.
func (c *Client) ReloadModels() error {
	return c.change(func() error {
		settings, err := c.options.settings(c.settings.Workspace)
		if err != nil {
			return err
		}
		guardKeys(c.secrets, &settings)
		// If the current model is gone, the index is that of the first.
		index, _ := settings.FindModel(c.model.Name())
		if err := c.activate(settings.Models[index]); err != nil {
			return err
		}
		c.settings.Models = settings.Models
		return nil
	})
}

// change runs under the lock, unless the client is closed.
func (c *Client) change(change func() error) error {
	if err := c.check(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return change()
}

func (c *Client) activate(entry config.Model) error {
	model, err := c.connect(entry)
	if err == nil {
		c.model, c.settings.ReasoningEffort = model, c.settings.ReasoningEffort.Nearest(model.ReasoningEfforts)
	}
	return err
}

func (c *Client) connect(entry config.Model) (actors.Model, error) {
	if provider := c.options.providers[entry.Name()]; provider != nil {
		return actors.Model{Model: entry, Provider: provider}, nil
	}
	resolved, err := entry.Resolve()
	if err != nil {
		return actors.Model{}, err
	}
	if !reflect.DeepEqual(c.providers[entry.Name()].Model, resolved) {
		c.providers[entry.Name()] = actors.Model{Model: resolved, Provider: builtin.New(resolved, c.http)}
	}
	return c.providers[entry.Name()], nil
}

func (c *Client) setEffort(name Effort) error {
	effort, err := config.ParseEffort(name)
	if err != nil {
		return err
	}
	if !slices.Contains(c.model.ReasoningEfforts, effort) {
		return &ConfigError{Message: fmt.Sprintf("%s does not accept the effort %s. Try one of: %s", c.model.Name(), effort, plain.List(c.model.ReasoningEfforts))}
	}
	c.settings.ReasoningEffort = effort
	return nil
}
