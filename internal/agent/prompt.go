package agent

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/images"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// Prompt returns a request with what the user sends. That is checked here, so that nothing enters the history that a provider would refuse.
func (b *Builder) Prompt(session *actors.Session, spec turn.Spec, options Options, text string, more ...messages.Part) (actors.Request, error) {
	request, err := b.Request(session, spec, options)
	if err != nil {
		return request, err
	}
	parts := append([]messages.Part{messages.Text(text)}, more...)
	var texts []string
	for _, part := range parts {
		texts = append(texts, part.Text)
	}
	hidden := b.Secrets(strings.Join(texts, "\n"))
	message, blank := messages.User(), true
	for _, part := range parts {
		switch {
		case part.Kind == messages.PartText && part.Text == "":
		case part.Kind == messages.PartText:
			message.Parts = append(message.Parts, messages.Part{Kind: part.Kind, Text: hidden.Clean(part.Text), Written: hidden.Clean(part.Written)})
			blank = blank && strings.TrimSpace(part.Text) == ""
		case part.Kind != messages.PartImage || part.Image == nil:
			return request, errors.New("a prompt holds only text and images. Make its parts with messages.Text and messages.Picture")
		case !request.Model.Multimodal:
			return request, &config.Error{Message: fmt.Sprintf("%s takes no images. Use another model, or set multimodal = true if it does", request.Model.Name())}
		default:
			image, err := images.Prepare(part.Image.Data)
			if err != nil {
				return request, err
			}
			message.Parts, blank = append(message.Parts, messages.Part{Kind: messages.PartImage, Image: &image}), false
		}
	}
	if blank {
		return request, errors.New("the prompt is empty")
	}
	request.Prompts = []*messages.Message{message}
	return request, nil
}

// Secrets returns the client's secrets, with those that the workspace's dotenv files, and any that the text names, hold now.
func (b *Builder) Secrets(text string) *secrets.Set {
	b.Settings.Secrets.Files().Refresh(secrets.NamedIn(b.Settings.Get().Workspace, text)...)
	return b.Settings.Secrets
}

// Command returns the request that runs the user's own shell command, also where the model has no shell.
func (b *Builder) Command(session *actors.Session, command string) (actors.Request, error) {
	request, err := b.Request(session, turn.Shell, Options{})
	if err != nil {
		return request, err
	}
	if strings.TrimSpace(command) == "" {
		return request, errors.New("the command is empty")
	}
	request.Commands = []*messages.ToolCall{b.ownCommand(command)}
	return request, nil
}

// ownCommand returns the call that runs a command of the user's.
func (b *Builder) ownCommand(command string) *messages.ToolCall {
	const anHour = 3600
	b.Settings.Secrets.Files().RefreshFor(b.Settings.Get().Workspace, command, "")
	arguments, _ := json.Marshal(struct { // plain data
		Command string `json:"command"`
		Timeout int    `json:"timeout_seconds"`
	}{command, anHour})
	return &messages.ToolCall{ID: "user_" + rand.Text()[:8], Name: tools.RunShell().Name, Arguments: arguments}
}
