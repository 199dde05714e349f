package zettcode

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/internal/images"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// Prompt runs a request to its end. The text, if any, comes first, and more
// text and images follow in order. The end of ctx cancels the run. If the run
// began and did not end with a whole answer, the error is a [*RunError] and the result is still set.
func (s *Session) Prompt(ctx context.Context, text string, more ...messages.Part) (Result, error) {
	return outcome(s.Stream(ctx, text, more...))
}

// Stream is [Session.Prompt] as events. The last is [messages.Finished], which
// comes with the run's error; a refused prompt gives only an error. Leaving the loop cancels the run.
// Without a handler, answer an approval or a question before the loop's next turn, or it is denied.
func (s *Session) Stream(ctx context.Context, text string, more ...messages.Part) iter.Seq2[Event, error] {
	return s.stream(ctx, func() (actors.Request, error) { return s.prompt(messages.RunPrompt, actors.OnlyStart, text, more) })
}

// Send starts a run or, if one is under way, steers it. It returns at once: follow [Session.Events].
func (s *Session) Send(text string, more ...messages.Part) error {
	return s.submit(s.prompt(messages.RunPrompt, actors.StartOrSteer, text, more))
}

// Steer adds to the run under way. The model reads it after the current tool
// calls, or before it would finish. At most 8 messages wait.
func (s *Session) Steer(text string, more ...messages.Part) error {
	return s.submit(s.prompt(messages.RunPrompt, actors.OnlySteer, text, more))
}

// Cancel stops the run and ends its commands. [Result].Unread hands back what the model had not read.
func (s *Session) Cancel() { s.actor.Cancel() }

// Aside asks a question that the conversation will not remember. It waits for
// the run under way, and the model gets only tools that change nothing.
func (s *Session) Aside(ctx context.Context, question string) (Result, error) {
	return outcome(s.stream(ctx, func() (actors.Request, error) { return s.prompt(messages.RunAside, actors.OnlyStart, question, nil) }))
}

// SendAside is [Session.Aside] without waiting.
func (s *Session) SendAside(question string) error {
	return s.submit(s.prompt(messages.RunAside, actors.OnlyStart, question, nil))
}

// SendCommand runs the user's own shell command, at any permission level, and
// adds its output to the conversation. The model is not called. It returns at once.
func (s *Session) SendCommand(command string) error {
	if strings.TrimSpace(command) == "" {
		return errors.New("the command is empty")
	}
	setup, err := s.client.setup(s.actor, everything)
	if err != nil {
		return err
	}
	shell := tools.RunShell()
	setup.Tools = func(context.Context) *actors.Toolbox { return actors.NewToolbox([]tools.Tool{shell}) }
	const anHour = 3600
	arguments, err := json.Marshal(struct {
		Command string `json:"command"`
		Timeout int    `json:"timeout_seconds"`
	}{command, anHour})
	call := &messages.ToolCall{ID: "user_" + rand.Text()[:8], Name: shell.Name, Arguments: arguments}
	return s.submit(actors.Request{Setup: setup, Kind: messages.RunShell, Command: call}, err)
}

// Compact replaces the older part of the conversation by a summary, for the
// model: nothing is deleted. Focus, which may be empty, says what to keep in particular.
func (s *Session) Compact(ctx context.Context, focus string) error {
	_, err := outcome(s.stream(ctx, func() (actors.Request, error) {
		setup, err := s.client.setup(s.actor, everything)
		return actors.Request{Setup: setup, Kind: messages.RunCompaction, Focus: focus}, err
	}))
	return err
}

func (s *Session) submit(request actors.Request, err error) error {
	if err != nil {
		return err
	}
	return s.client.explain(s.actor.Submit(request))
}

func (s *Session) stream(ctx context.Context, prepare func() (actors.Request, error)) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		request, err := prepare()
		if err == nil {
			err = s.actor.Run(ctx, request, func(event Event) bool {
				finished, _ := event.(messages.Finished)
				return yield(event, finished.Err)
			})
		}
		if err != nil {
			yield(nil, s.client.explain(err))
		}
	}
}

func outcome(events iter.Seq2[Event, error]) (result Result, err error) {
	for event, failure := range events {
		if finished, ok := event.(messages.Finished); ok {
			result = finished.Result
		}
		err = failure
	}
	return result, err
}

// prompt checks what the user sends, so that nothing enters the history that a provider would refuse.
func (s *Session) prompt(kind messages.RunKind, manner actors.BusyPolicy, text string, more []messages.Part) (actors.Request, error) {
	keep := everything
	if kind == messages.RunAside {
		keep = readOnly
	}
	setup, err := s.client.setup(s.actor, keep)
	if err != nil {
		return actors.Request{}, err
	}
	message, blank := messages.User(), true
	for _, part := range append([]messages.Part{messages.Text(text)}, more...) {
		switch {
		case part.Kind == messages.PartText && part.Text == "":
		case part.Kind == messages.PartText:
			message.Parts = append(message.Parts, messages.Text(strings.ToValidUTF8(part.Text, "\uFFFD")))
			blank = blank && strings.TrimSpace(part.Text) == ""
		case part.Kind != messages.PartImage || part.Image == nil:
			return actors.Request{}, errors.New("a prompt holds only text and images. Make its parts with messages.Text and messages.Picture")
		case !setup.Model.Multimodal:
			return actors.Request{}, &ConfigError{Message: fmt.Sprintf("%s takes no images. Use another model, or set multimodal = true if it does", setup.Model.Name())}
		default:
			image, err := images.Prepare(part.Image.Data)
			if err != nil {
				return actors.Request{}, err
			}
			message.Parts, blank = append(message.Parts, messages.Part{Kind: messages.PartImage, Image: &image}), false
		}
	}
	if blank {
		return actors.Request{}, errors.New("the prompt is empty")
	}
	return actors.Request{Setup: setup, Kind: kind, BusyPolicy: manner, Prompts: []*messages.Message{message}}, nil
}
