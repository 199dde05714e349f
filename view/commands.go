package view

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/view/internal/composer"
	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// command is a slash command. The menu and /help come from the table of them.
type command struct {
	name string
	// argument describes what may follow the name. It is in brackets if it can be left out.
	argument string
	help     string
	// run leaves the draft as it is by returning an error.
	run func(a *app, argument string) error
}

func commands() []command {
	return []command{
		{"model", "[name]", "Choose the model", (*app).chooseModel},
		{"effort", "[level]", "Choose how much the model reasons", (*app).chooseEffort},
		{"permission", "[level]", "Choose what runs without asking", (*app).choosePermission},
		{"plan", "[request]", "Switch plan mode, in which nothing is changed", (*app).togglePlan},
		{"diff", "[session]", "Show what the last turn or the session changed", (*app).showDiff},
		{"undo", "", "Take the last turn back", whenIdle((*app).undo)},
		{"rewind", "", "Take files, conversation or both back to a prompt", whenIdle((*app).chooseRewind)},
		{"redo", "", "Take the last undo or rewind back", whenIdle((*app).redo)},
		{"resume", "[id]", "Search, open or delete earlier sessions", whenIdle((*app).resume)},
		{"new", "", "Start a new session", whenIdle((*app).newSession)},
		{"btw", "question", "Ask on the side; the model forgets it", (*app).askAside},
		{"context", "", "Show what fills the model's window", (*app).showContext},
		{"compact", "[focus]", "Summarise the older part of the conversation", whenIdle((*app).compact)},
		{"fork", "", "Go on in a copy of this session", whenIdle((*app).fork)},
		{"title", "text", "Rename the session", (*app).rename},
		{"copy", "", "Copy the last answer", (*app).copyAnswer},
		{"export", "[file]", "Save the session as .html or .md", (*app).export},
		{"usage", "", "Show tokens and cost by day, model and session", (*app).showUsage},
		{"todos", "", "Show the model's todo list", (*app).showTodos},
		{"jobs", "", "List or stop background commands", (*app).showJobs},
		{"agents", "", "Open or stop subagents", (*app).showAgents},
		{"mcp", "", "List or reconnect MCP servers", (*app).showServers},
		{"plugins", "", "List the plugins, and those that failed", (*app).showPlugins},
		{"trust", "", "Review the workspace's own servers and plugins", (*app).reviewTrust},
		{"harness", "[on/off]", "Let the model write tools, and list them", (*app).showHarness},
		{"config", "", "Edit the models, and when to compact", (*app).configure},
		{"theme", "[name]", "Choose the colours", (*app).chooseTheme},
		{"statusline", "", "Choose the parts of the status line", (*app).chooseStatusParts},
		{"pet", "[name]", "Choose a pet", (*app).choosePet},
		{"clear", "", "Clear the screen and keep the conversation", (*app).clearScreen},
		{"help", "", "List the commands and keys", (*app).showHelp},
		{"quit", "", "Exit", func(a *app, _ string) error { a.quit(); return nil }},
	}
}

// whenIdle refuses a command during a run.
func whenIdle(run func(*app, string) error) func(*app, string) error {
	return func(a *app, argument string) error {
		if a.chat.run != nil {
			return errors.New("that has to wait for the run to end; Ctrl-C stops it")
		}
		return run(a, argument)
	}
}

// parseCommand tells a command from a message, which may start with a path such as /etc/hosts.
func (a *app) parseCommand(typed string) (name, argument string, ok bool) {
	rest, ok := strings.CutPrefix(typed, "/")
	name = rest
	if end := strings.IndexFunc(rest, unicode.IsSpace); end >= 0 {
		name, argument = rest[:end], strings.TrimSpace(rest[end:])
	}
	_, pluginCommands := findCommand(a.pluginCommands, name)
	return strings.ToLower(name), argument, ok && (pluginCommands || !strings.ContainsAny(name, "/.*"))
}

// commands returns the built-in commands, and then those of plugins.
func (a *app) commands() []command { return append(commands(), a.pluginCommands...) }

func findCommand(table []command, name string) (command, bool) {
	for _, c := range table {
		if strings.EqualFold(c.name, name) {
			return c, true
		}
	}
	return command{}, false
}

func (c command) call(a *app, argument string) error {
	switch {
	case argument != "" && c.argument == "":
		return fmt.Errorf("/%s takes nothing behind it", c.name)
	case argument == "" && c.argument != "" && c.argument[0] != '[':
		return fmt.Errorf("/%s needs its %s behind it", c.name, c.argument)
	}
	return c.run(a, argument)
}

func (a *app) command(name, argument string) error {
	if c, found := findCommand(a.commands(), name); found {
		return c.call(a, argument)
	}
	var names []string
	for _, c := range a.commands() {
		names = append(names, "/"+c.name)
	}
	return fmt.Errorf("there is no /%s. %s", plain.Line(name, 40), plain.Suggest("/"+name, names))
}

// helpSection is a heading over pairs of what to type and what it does.
type helpSection struct {
	title string
	rows  [][2]string
}

func help(table []command) []helpSection {
	var slash [][2]string
	for _, c := range table {
		slash = append(slash, [2]string{strings.TrimSpace("/" + c.name + " " + c.argument), c.help})
	}
	slash = append(slash, [2]string{"@name", "Point the model to a file, skill, session or resource"}, [2]string{"!command", "Run a command yourself; the model sees its output"})
	return []helpSection{{"Commands", slash}, {"Keys", keyRows(slices.Concat(draftKeys(), globalKeys()))}, {"Editing", keyRows(composer.Bindings)}}
}

func keyRows[T any](table []keys.Binding[T]) [][2]string {
	rows := make([][2]string, len(table))
	for i, binding := range table {
		rows[i] = [2]string{binding.Names(), binding.Help}
	}
	return rows
}

func (a *app) showHelp(string) error {
	a.loadCommands(func() {})
	a.panels.Open(&panel.Text{Title: "Help", Lines: func(width int) []text.Line {
		var lines []text.Line
		for _, section := range help(a.commands()) {
			column := 0
			for _, row := range section.rows {
				column = min(max(column, text.Width(row[0])+2), width/2)
			}
			lines = append(lines, nil, heading(section.title))
			for _, row := range section.rows {
				lines = append(lines, beside(text.Accent.Wrap(row[0], column-1), text.Plain.Wrap(row[1], width-column), column)...)
			}
		}
		return lines[1:]
	}})
	return nil
}

func heading(title string) text.Line { return text.Fg(theme.Secondary).With(text.Bold).Line(title) }

// beside puts two blocks side by side, the second from a column on.
func beside(left, right []text.Line, column int) []text.Line {
	lines := make([]text.Line, max(len(left), len(right)))
	copy(lines, left)
	for i, line := range right {
		lines[i] = append(lines[i].Pad(column), line...)
	}
	return lines
}
