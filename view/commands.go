package view

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/view/composer"
	"github.com/zettcode/zettcode/view/keys"
	"github.com/zettcode/zettcode/view/panel"
	"github.com/zettcode/zettcode/view/text"
	"github.com/zettcode/zettcode/view/theme"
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
		{"resume", "[id]", "Search, open or delete earlier sessions", idle((*app).resume)},
		{"new", "", "Start a new session", idle((*app).newSession)},
		{"btw", "question", "Ask on the side; the model forgets it", (*app).askAside},
		{"context", "", "Show what fills the model's window", (*app).showContext},
		{"compact", "[focus]", "Summarise the older part of the conversation", idle((*app).compact)},
		{"fork", "", "Go on in a copy of this session", idle((*app).fork)},
		{"title", "text", "Rename the session", (*app).rename},
		{"copy", "", "Copy the last answer", (*app).copyAnswer},
		{"export", "[file]", "Save the session as .html or .md", (*app).export},
		{"usage", "", "Show tokens and cost by day, model and session", (*app).showUsage},
		{"todos", "", "Show the model's plan", (*app).showTodos},
		{"jobs", "", "List or stop background commands", (*app).showJobs},
		{"config", "", "Edit the models, and when to compact", (*app).configure},
		{"theme", "[name]", "Choose the colours", (*app).chooseTheme},
		{"statusline", "", "Choose the parts of the status line", (*app).chooseStatusParts},
		{"pet", "[name]", "Choose a pet", (*app).choosePet},
		{"clear", "", "Clear the screen and keep the conversation", (*app).clearScreen},
		{"help", "", "List the commands and keys", (*app).showHelp},
		{"quit", "", "Exit", func(a *app, _ string) error { a.quit(); return nil }},
	}
}

// idle refuses a command during a run.
func idle(run func(*app, string) error) func(*app, string) error {
	return func(a *app, argument string) error {
		if a.chat.run != nil {
			return errors.New("that has to wait for the run to end; Ctrl-C stops it")
		}
		return run(a, argument)
	}
}

// parseCommand tells a command from a message, which may start with a path such as /etc/hosts.
func parseCommand(typed string) (name, argument string, ok bool) {
	rest, ok := strings.CutPrefix(typed, "/")
	name = rest
	if end := strings.IndexFunc(rest, unicode.IsSpace); end >= 0 {
		name, argument = rest[:end], strings.TrimSpace(rest[end:])
	}
	return strings.ToLower(name), argument, ok && !strings.ContainsAny(name, "/.*")
}

func (a *app) command(name, argument string) error {
	var names []string
	for _, c := range commands() {
		switch {
		case c.name != name:
			names = append(names, "/"+c.name)
		case argument != "" && c.argument == "":
			return fmt.Errorf("/%s takes nothing behind it", name)
		case argument == "" && c.argument != "" && c.argument[0] != '[':
			return fmt.Errorf("/%s needs its %s behind it", name, c.argument)
		default:
			return c.run(a, argument)
		}
	}
	return fmt.Errorf("there is no /%s. %s", plain.Line(name, 40), plain.Suggest("/"+name, names))
}

// helpSection is a heading over pairs of what to type and what it does.
type helpSection struct {
	title string
	rows  [][2]string
}

func help() []helpSection {
	var slash [][2]string
	for _, c := range commands() {
		slash = append(slash, [2]string{strings.TrimSpace("/" + c.name + " " + c.argument), c.help})
	}
	slash = append(slash, [2]string{"@name", "Point the model to a file"}, [2]string{"!command", "Run a command yourself; the model sees its output"})
	return []helpSection{{"Commands", slash}, {"Keys", keyRows(slices.Concat(writing(), everywhere()))}, {"Editing", keyRows(composer.Bindings)}}
}

func keyRows[T any](table []keys.Binding[T]) [][2]string {
	rows := make([][2]string, len(table))
	for i, binding := range table {
		rows[i] = [2]string{binding.Names(), binding.Help}
	}
	return rows
}

func (a *app) showHelp(string) error {
	a.panels.Open(&panel.Text{Title: "Help", Lines: func(width int) []text.Line {
		var lines []text.Line
		for _, section := range help() {
			column := 0
			for _, row := range section.rows {
				column = min(max(column, text.Width(row[0])+2), width/2)
			}
			lines = append(lines, nil, text.Fg(theme.Secondary).With(text.Bold).Line(section.title))
			for _, row := range section.rows {
				lines = append(lines, beside(text.Accent.Wrap(row[0], column-1), text.Plain.Wrap(row[1], width-column), column)...)
			}
		}
		return lines[1:]
	}})
	return nil
}

// beside puts two blocks side by side, the second from a column on.
func beside(left, right []text.Line, column int) []text.Line {
	lines := make([]text.Line, max(len(left), len(right)))
	copy(lines, left)
	for i, line := range right {
		lines[i] = append(lines[i].Pad(column), line...)
	}
	return lines
}
