package tools

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

type askUserArgs struct {
	Question      string   `json:"question"`
	Options       []string `json:"options,omitempty" jsonschema_description:"Short choices, best first. The user can also type an answer."`
	AllowMultiple bool     `json:"allow_multiple,omitempty"`
}

// AskUser returns the tool that puts a question to the user.
func AskUser() Tool {
	const description = "Ask the user and wait for the answer. Only for a decision that is theirs and that you cannot look up. Ask one thing per call."
	return Define("ask_user", description, Asks, func(_ string, args askUserArgs) (Call, error) {
		if plain.IsBlank(args.Question) {
			return Call{}, errors.New("question is empty: say what you want to know")
		}
		question := messages.Question{Text: args.Question, Options: slices.DeleteFunc(args.Options, plain.IsBlank), AllowMultiple: args.AllowMultiple}
		return Call{
			Action: messages.Action{Doing: "Asking", Done: "Asked", Subject: plain.Line(args.Question, subjectBytes)},
			Run:    func(ctx context.Context, env *Env) (Result, error) { return ask(ctx, env, question) },
		}, nil
	})
}

func ask(ctx context.Context, env *Env, question messages.Question) (Result, error) {
	if env.Ask == nil {
		return Result{}, errors.New("nobody is there to answer: go on with your best judgement, and say what you assumed")
	}
	question.Text, question.Options = env.Secrets.RedactKnown(question.Text), slices.Clone(question.Options)
	for i, option := range question.Options {
		question.Options[i] = env.Secrets.RedactKnown(option)
	}
	answer, err := env.Ask(ctx, question)
	switch {
	case err != nil:
		return Result{}, err
	case plain.IsBlank(strings.Join(answer, "")):
		return Result{
			Text:    "The user cancelled the question. Do not ask it again: go on with your best judgement, and say what you assumed.",
			Display: messages.Display{Summary: "cancelled", Quiet: true},
		}, nil
	case len(answer) == 1:
		return Result{Text: "The user answered: " + answer[0]}, nil
	}
	return Result{Text: "The user answered:\n- " + strings.Join(answer, "\n- ")}, nil
}
