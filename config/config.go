// Package config holds zettcode's settings, and reads, checks and edits the file that they live in.
package config

import (
	"maps"
	"slices"

	"github.com/zettcode/zettcode/messages"
)

// Config is every setting. Start from [Default]: the zero value is not valid.
// The doc tags are the source of the JSON Schema and of the table in the manual.
type Config struct {
	// Workspace is where the agent works when New gets an empty path.
	Workspace string `toml:"-"`
	// Path is the file that the settings came from and that edits go to. It is empty for settings made in code.
	Path string `toml:"-"`

	Models           []Model             `toml:"models" doc:"The models to choose from. The first is the one to start with."`
	Store            string              `toml:"store" doc:"The directory that sessions are kept in."`
	ReasoningEffort  messages.Effort     `toml:"reasoning_effort" doc:"The effort to start with."`
	ShellApproval    messages.Permission `toml:"shell_approval" doc:"The permission level to start with."`
	ParallelToolCall bool                `toml:"parallel_tool_call" doc:"Run the tool calls of one reply at the same time."`
	MaxIterations    int                 `toml:"max_iterations" doc:"The most model calls in one run."`
	ReducedMotion    bool                `toml:"reduced_motion" doc:"No animation. Setting ZETTCODE_REDUCED_MOTION does the same."`
	ThemesDir        string              `toml:"themes_dir" doc:"The directory of your own themes."`
	ThemeFile        string              `toml:"theme_file" doc:"A palette that is laid over the current theme."`
	UpdateFile       string              `toml:"update_file" doc:"Where the update check notes its result."`

	Transcript Transcript `toml:"transcript"`
	UI         UI         `toml:"ui"`
	Statusline Statusline `toml:"statusline"`
	AskUser    AskUser    `toml:"ask_user"`
	Compaction Compaction `toml:"compaction"`
	Harness    Harness    `toml:"harness"`
	Update     Update     `toml:"update"`
}

// Transcript is the [transcript] table.
type Transcript struct {
	MaxEntries       int     `toml:"max_entries" doc:"How many entries the screen keeps."`
	MouseScrollSpeed float64 `toml:"mouse_scroll_speed" doc:"Lines for each notch of the wheel."`
	Tips             bool    `toml:"tips" doc:"Show a tip while waiting for the model."`
}

// UI is the [ui] table.
type UI struct {
	Theme       string     `toml:"theme" doc:"dark, light or the name of a file in themes_dir. Empty follows the terminal."`
	Pet         string     `toml:"pet" doc:"The pet on the screen. Empty means none."`
	PetPosition [2]float64 `toml:"pet_position" doc:"Where the pet stands, across and down, each from 0 to 1."`
}

// Statusline is the [statusline] table: which parts of the status line show.
type Statusline struct {
	State   bool `toml:"state" doc:"Show what the agent is doing."`
	Auto    bool `toml:"auto" doc:"Show that commands run without asking."`
	Title   bool `toml:"title" doc:"Show the session's title."`
	Tokens  bool `toml:"tokens" doc:"Show tokens sent and received."`
	Cache   bool `toml:"cache" doc:"Show the cached share of the input."`
	Speed   bool `toml:"speed" doc:"Show tokens per second."`
	Context bool `toml:"context" doc:"Show how full the window is."`
	Cost    bool `toml:"cost" doc:"Show the cost, where prices are set."`
	Keys    bool `toml:"keys" doc:"Show the keys for stop and exit."`
}

// AskUser is the [ask_user] table.
type AskUser struct {
	Enabled bool `toml:"enabled" doc:"Offer the ask_user tool."`
}

// Compaction is the [compaction] table.
type Compaction struct {
	Self bool `toml:"self" doc:"Offer the compact_context tool."`
}

// Harness is the [harness] table.
type Harness struct {
	TodoWrite bool `toml:"todowrite" doc:"Offer the todo_write tool."`
}

// Update is the [update] table.
type Update struct {
	Enabled bool `toml:"enabled" doc:"Look for a newer version once a day, with the go command."`
}

// Home is the directory of zettcode's own files.
const Home = "~/.zettcode"

// Default returns the settings of an empty file.
func Default() Config {
	return Config{
		Store:            Home + "/sessions",
		ReasoningEffort:  messages.EffortMedium,
		ShellApproval:    messages.PermissionAsk,
		ParallelToolCall: true,
		MaxIterations:    360,
		ThemesDir:        Home + "/themes",
		ThemeFile:        Home + "/theme.toml",
		UpdateFile:       Home + "/update.json",
		Transcript:       Transcript{MaxEntries: 1024, MouseScrollSpeed: 1, Tips: true},
		UI:               UI{PetPosition: [2]float64{1, 0.5}},
		Statusline: Statusline{
			State: true, Auto: true, Title: true, Tokens: true, Cache: true, Speed: true, Context: true, Cost: true, Keys: true,
		},
		AskUser: AskUser{Enabled: true},
	}
}

// paths returns the settings that name a file or a directory, by key.
func (c *Config) paths() map[string]*string {
	return map[string]*string{
		"store": &c.Store, "themes_dir": &c.ThemesDir, "theme_file": &c.ThemeFile, "update_file": &c.UpdateFile,
	}
}

// Clone returns a copy that shares nothing with c.
func (c Config) Clone() Config {
	c.Models = slices.Clone(c.Models)
	for i, model := range c.Models {
		c.Models[i] = model.clone()
	}
	return c
}

func (m Model) clone() Model {
	if m.Temperature != nil {
		m.Temperature = new(*m.Temperature)
	}
	m.ReasoningEfforts = slices.Clone(m.ReasoningEfforts)
	m.Headers = maps.Clone(m.Headers)
	m.ExtraBody = cloneTable(m.ExtraBody)
	return m
}

func cloneTable(table map[string]any) map[string]any {
	table = maps.Clone(table)
	for key, value := range table {
		table[key] = cloneValue(value)
	}
	return table
}

func cloneValue(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return cloneTable(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = cloneValue(item)
		}
		return items
	default:
		return value
	}
}
