package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// inputFormat is a flag that says what stdin holds.
type inputFormat string

const (
	inputText inputFormat = "text"
	inputJSON inputFormat = "json"
)

func inputFormats() []inputFormat { return []inputFormat{inputText, inputJSON} }

func (f *inputFormat) Set(text string) error {
	if !slices.Contains(inputFormats(), inputFormat(text)) {
		return errors.New("give one of: " + plain.List(inputFormats()))
	}
	*f = inputFormat(text)
	return nil
}

func (f *inputFormat) String() string { return string(*f) }
func (*inputFormat) Type() string     { return "format" }

// configure switches off what a run with this input cannot serve.
func (f inputFormat) configure(c *config.Config) {
	if f == inputJSON {
		// Mail from another session would start a run that no line has asked for, without the limits of the flags.
		c.Sessions.Enabled = new(false)
	} else {
		c.AskUser.Enabled = false // There is nobody to answer.
	}
}

// converse takes inputs from stdin and writes events to stdout, until stdin has ended and the last run too.
func converse(ctx context.Context, client *zettcode.Client, request zettcode.Request, arguments []string) error {
	inputs := make(chan messages.Input, 1)
	if prompt := joinPrompt(withoutDash(arguments)); prompt != "" {
		first := messages.PromptInput{Text: prompt}
		for _, part := range request.Parts {
			first.Images = append(first.Images, part.Image.Data)
		}
		inputs <- withPlan(first)
		request.Parts = nil
	}
	if len(request.Parts) > 0 {
		return usagef(`--image goes with a prompt among the arguments. Give one, or put the image in the "images" of a line`)
	}
	awaitServers(ctx, client)

	read := make(chan error, 1)
	go func() {
		defer close(inputs)
		read <- readInputs(ctx, os.Stdin, inputs)
	}()
	var outcome tally
	for event, err := range client.Session().Converse(ctx, request, inputs) {
		if err != nil {
			return err
		}
		if end, ok := event.(messages.Finished); ok {
			event = nameTheFlag(end, client, request)
		}
		if err := writeUntil(ctx, func() error { return reportJSON(event) }); err != nil {
			return fmt.Errorf("cannot write the output: %w", err)
		}
		outcome.count(event)
	}
	return errors.Join(<-read, outcome.err())
}

// tally decides the exit status of a conversation.
type tally struct {
	runs, invalid int
	// failed counts the prompts that failed or were over the limit on cost.
	failed      int
	lastFailure string
}

func (t *tally) count(event zettcode.Event) {
	switch event := event.(type) {
	case messages.InputRejected:
		if event.Code == messages.RejectedInvalid {
			t.invalid++
		}
		if event.Code == messages.RejectedMaxCost {
			t.failed, t.lastFailure = t.failed+1, event.Error
		}
	case messages.Finished:
		t.runs++
		if event.Err != nil && event.Stop != messages.StopCancelled {
			t.failed, t.lastFailure = t.failed+1, event.Err.Error()
		}
	}
}

func (t *tally) err() error {
	switch {
	case t.failed > 0:
		return fmt.Errorf("%s failed. The last failure: %s", plain.Count(t.failed, "prompt"), t.lastFailure)
	case t.runs == 0 && t.invalid > 0:
		return usagef("no prompt was accepted. Each input_rejected on stdout says why")
	}
	return nil
}
