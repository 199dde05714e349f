// Package prompt makes prompts from the text of commands and skills: it fills in arguments, and runs inline commands.
package prompt

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins/internal/source"
)

// Keys are those that the front matter of commands and of skills has in common.
type Keys struct {
	Description string `yaml:"description"`
	Hint        string `yaml:"argument-hint"`
	// Names are those of the arguments, in order.
	Names source.List `yaml:"arguments"`
	// UserOnly keeps a skill from the model until the user asks for it.
	UserOnly source.Bool `yaml:"disable-model-invocation"`
	// UserInvocable is false for what is no slash command.
	UserInvocable *source.Bool `yaml:"user-invocable"`
}

// IsCommand reports whether the user can call it with a slash.
func (k Keys) IsCommand() bool { return k.UserInvocable == nil || bool(*k.UserInvocable) }

// Template is the text of a command or a skill.
type Template struct {
	Keys
	// Name is the command's, and Path the file's.
	Name, Path string
	Text       string
	Location   source.Location
	Variables  source.Variables
}

// inlinePattern matches !`command` at the start of a word, and a block of code that opens with ```!.
var inlinePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?m)(?:^|[ \t])(!`([^`\n]+)`)|^[ \t]*(```![ \t]*\n((?s:.*?))\n[ \t]*```)")
})

// part is a piece of a template: prose, or an inline command.
type part struct {
	text      string
	isCommand bool
}

func (t Template) parts() (parts []part) {
	at := 0
	if strings.Contains(t.Text, "!`") || strings.Contains(t.Text, "```!") {
		for _, match := range inlinePattern().FindAllStringSubmatchIndex(t.Text, -1) {
			// Of the two forms, the one that did not match has no positions.
			m := slices.DeleteFunc(match[2:], func(position int) bool { return position < 0 })
			parts, at = append(parts, part{t.Text[at:m[0]], false}, part{t.Text[m[2]:m[3]], true}), m[1]
		}
	}
	return append(parts, part{t.Text[at:], false})
}

// Commands returns the inline commands, as they are written.
func (t Template) Commands() (commands []string) {
	for _, p := range t.parts() {
		if p.isCommand {
			commands = append(commands, p.text)
		}
	}
	return commands
}

// Written returns the text with its arguments filled in, and a placeholder for each inline command.
func (t Template) Written(line string) string {
	given := newArguments(t, line)
	var prose []string
	for _, p := range t.parts() {
		if !p.isCommand {
			prose = append(prose, given.inProse(t.Variables.Expand(p.text)))
		}
	}
	return strings.Join(prose, messages.Placeholder)
}

// Plain returns the text with its variables filled in, and nothing run.
func (t Template) Plain() string {
	text := t.Variables.Expand(t.Text)
	if len(t.Commands()) > 0 {
		text += "\n\nThe commands marked with ! have not been run. Run those whose output you need."
	}
	return text
}
