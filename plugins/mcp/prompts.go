package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/source"
)

// prefix starts the names of a server's commands and mentions.
func (s *supervisor) prefix() string { return source.Name(s.server.Name) + ":" }

// commands returns each server's prompts as /SERVER:PROMPT.
func (m *Plugin) commands() (commands []plugins.Command) {
	for _, s := range m.list() {
		_, offered := s.current()
		for _, prompt := range offered.prompts {
			name := s.prefix() + source.Name(prompt.Name)
			commands = append(commands, plugins.Command{
				Name: name, Description: plain.Line(cmp.Or(prompt.Description, prompt.Title)+usage(prompt), 400),
				Expand: func(ctx context.Context, line string) (string, error) {
					arguments, missing := assign(prompt.Arguments, line)
					if missing != "" {
						return "", fmt.Errorf("%s is missing. Write /%s%s", missing, name, usage(prompt))
					}
					return s.prompt(ctx, prompt.Name, arguments)
				},
			})
		}
	}
	return commands
}

func usage(prompt *sdk.Prompt) (text string) {
	for _, argument := range prompt.Arguments {
		if argument != nil && argument.Required {
			text += " <" + argument.Name + ">"
		} else if argument != nil {
			text += " [" + argument.Name + "]"
		}
	}
	return text
}

// assign gives each argument a word, or words in double quotes. The last one takes the rest.
func assign(wanted []*sdk.PromptArgument, line string) (arguments map[string]string, missing string) {
	arguments = map[string]string{}
	for i, argument := range wanted {
		if argument == nil {
			continue
		}
		line = strings.TrimSpace(line)
		value, rest, isLast := line, "", i == len(wanted)-1
		if inner, after, closed := strings.Cut(strings.TrimPrefix(line, `"`), `"`); closed && line[0] == '"' && (!isLast || after == "") {
			value, rest = inner, after
		} else if end := strings.IndexFunc(line, unicode.IsSpace); end >= 0 && !isLast {
			value, rest = line[:end], line[end:]
		}
		line = rest
		if value != "" {
			arguments[argument.Name] = value
		} else if argument.Required {
			return nil, argument.Name
		}
	}
	return arguments, ""
}

func (s *supervisor) prompt(ctx context.Context, name string, arguments map[string]string) (string, error) {
	reply, err := request(ctx, s, nil, func(session *sdk.ClientSession, active *call) (*sdk.GetPromptResult, error) {
		return session.GetPrompt(active.ctx, &sdk.GetPromptParams{Name: name, Arguments: arguments})
	})
	if err != nil {
		return "", err
	}
	var c content
	for _, message := range reply.Messages {
		if message == nil {
			continue
		}
		if message.Role == "assistant" {
			c.addf("[as the assistant:]")
		}
		c.add(message.Content)
	}
	return c.text(), nil
}
