package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/alias"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/view/internal/keys"
)

// command is a slash command. The menu and /help come from the table of them.
type command struct {
	name string
	// argument describes what may follow the name. It is in brackets if it can be left out.
	argument string
	help     string
	// run leaves the draft as it is by returning an error.
	run func(argument string) error
}

func (c command) call(argument string) error {
	switch {
	case argument != "" && c.argument == "":
		return fmt.Errorf("/%s takes nothing behind it", c.name)
	case argument == "" && c.argument != "" && c.argument[0] != '[':
		return fmt.Errorf("/%s needs its %s behind it", c.name, c.argument)
	}
	return c.run(argument)
}

// commandSet finds and runs the built-in commands, and those of plugins and MCP servers.
type commandSet struct {
	ui     ui
	client *zettcode.Client
	chat   *chat
	draft  draftRestorer
	keymap keys.Keymap

	builtIn, fromPlugins []command
	// written is what the user wrote of the argument of the command that is being called, if that has a paste.
	written string
}

func (s *commandSet) all() []command { return slices.Concat(s.builtIn, s.fromPlugins) }

func findCommand(table []command, name string) (command, bool) {
	if i := alias.Index(table, name, func(c command) string { return c.name }); i >= 0 {
		return table[i], true
	}
	return command{}, false
}

func splitCommand(typed string) (name, argument string) {
	name = strings.TrimPrefix(typed, "/")
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, argument = name[:end], strings.TrimSpace(name[end:])
	}
	return strings.ToLower(name), argument
}

// isCommand tells a command from a message, which may start with a path such as /etc/hosts.
func (s *commandSet) isCommand(typed string) bool {
	if !strings.HasPrefix(typed, "/") {
		return false
	}
	name, _ := splitCommand(typed)
	_, known := findCommand(s.fromPlugins, name)
	return known || !strings.ContainsAny(name, "/.*")
}

// isMessage reports whether a draft is for the model, and not for the shell or a command.
func (s *commandSet) isMessage(typed string) bool {
	return !strings.HasPrefix(typed, "!") && !s.isCommand(typed)
}

func (s *commandSet) run(line messages.Part) error {
	line.Text, line.Written = strings.TrimSpace(line.Text), strings.TrimSpace(line.Written)
	name, argument := splitCommand(line.Text)
	call := func(c command) error {
		_, s.written = splitCommand(line.Written)
		if line.Written != "" && s.written == "" { // The command's name was pasted too.
			s.written = messages.Placeholder
		}
		return c.call(argument)
	}
	if c, found := findCommand(s.all(), name); found {
		return call(c)
	}
	s.reload(func() { // A plugin may have it by now.
		if c, found := findCommand(s.all(), name); found {
			s.draft.restoreRefused(line, call(c))
			return
		}
		var names []string
		for _, c := range s.all() {
			names = append(names, "/"+c.name)
		}
		s.draft.restoreRefused(line, fmt.Errorf("there is no /%s. %s", plain.Line(name, 40), plain.Suggest("/"+ourName(name), names)))
	})
	return nil
}

// ourName returns what another agent's command is called here, where the nearest spelling would mislead.
func ourName(name string) string {
	switch name {
	case "cost":
		return "usage"
	case "exit":
		return "quit"
	case "approvals":
		return "permission"
	}
	return name
}

// whenIdle refuses a command during a run.
func (s *commandSet) whenIdle(run func(string) error) func(string) error {
	return func(argument string) error {
		if s.chat.Run != nil {
			return errors.New("that has to wait for the run to end; " + s.keymap.First(actionInterrupt).Name() + " stops it")
		}
		return run(argument)
	}
}

// forModel makes a command of an action that sends its argument to the model, so that a paste in it stays one.
func (s *commandSet) forModel(send func(argument messages.Part) error) func(string) error {
	return func(argument string) error {
		return send(messages.Part{Kind: messages.PartText, Text: argument, Written: s.written})
	}
}

// reload renews the commands of plugins, which come and go with their servers.
func (s *commandSet) reload(then func()) context.CancelFunc {
	return load(s.ui, func(context.Context) ([]plugins.Command, error) { return s.client.Commands(), nil }, func(loaded []plugins.Command) {
		s.fromPlugins = nil
		for _, offered := range loaded {
			name := strings.ToLower(offered.Name)
			if _, taken := findCommand(s.builtIn, name); taken {
				name = "custom:" + name
			}
			s.fromPlugins = append(s.fromPlugins, command{name, optional(offered.Hint), plain.Line(offered.Description, 200), s.forModel(func(argument messages.Part) error {
				return s.sendExpanded(offered.Name, argument)
			})})
		}
		then()
	})
}

// optional puts a hint in brackets, since only a prompt knows what it needs.
func optional(hint string) string {
	if strings.HasPrefix(hint, "[") {
		return plain.Visible(hint)
	}
	return "[" + plain.Visible(cmp.Or(hint, "text")) + "]"
}

// sendExpanded sends the prompt that a plugin's command stands for.
func (s *commandSet) sendExpanded(name string, argument messages.Part) error {
	session := s.chat.session
	line := messages.Text(strings.TrimSpace("/" + name + " " + cmp.Or(argument.Written, argument.Text))).ExpandedTo(strings.TrimSpace("/" + name + " " + argument.Text))
	fetch(s.ui, func(ctx context.Context) (messages.Part, error) { return s.client.ExpandPart(ctx, line) }, func(prompt messages.Part, err error) {
		switch {
		case err != nil:
		case prompt.Text == line.Text:
			err = fmt.Errorf("/%s is no longer on offer", name)
		default:
			err = session.Send("", prompt)
		}
		s.draft.restoreRefused(line, err)
	})
	return nil
}
