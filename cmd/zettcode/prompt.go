package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/zettcode/zettcode/internal/plain"
)

const (
	maxInput = 32 << 20
	// stdinTimeout is for callers that leave stdin open and never write to it.
	stdinTimeout = 3 * time.Second
)

// readPrompt joins the arguments and piped input.
func readPrompt(ctx context.Context, arguments []string) (string, error) {
	dash := slices.Contains(arguments, "-")
	prompt := strings.Join(slices.DeleteFunc(arguments, func(word string) bool { return word == "-" }), " ")
	if dash || !term.IsTerminal(int(os.Stdin.Fd())) {
		piped, err := readPipe(ctx, dash || prompt == "")
		switch {
		case err != nil:
			return "", err
		case prompt == "":
			prompt = piped
		case strings.TrimSpace(piped) != "":
			prompt += "\n\n" + piped
		}
	}
	if strings.TrimSpace(prompt) == "" {
		return "", usagef(`there is no prompt. Give one, as in: zettcode run "explain this repository", or pipe it in`)
	}
	return prompt, nil
}

func readPipe(ctx context.Context, waitForever bool) (string, error) {
	var data []byte
	began, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		input := bufio.NewReader(io.LimitReader(os.Stdin, maxInput+1))
		_, _ = input.Peek(1)
		close(began)
		var err error
		data, err = io.ReadAll(input)
		ended <- err
	}()
	if !waitForever {
		select {
		case <-began:
		case <-ctx.Done():
		case <-time.After(stdinTimeout):
			notef(`No input arrived on stdin in %v, so the run goes on without it. Add "-" to wait for it.`, stdinTimeout)
			return "", nil
		}
	}
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-ended:
		if err != nil {
			return "", fmt.Errorf("cannot read stdin: %w", err)
		}
		if len(data) > maxInput {
			return "", usagef("the piped input is over 32 MB. Save it to a file and name the file in the prompt")
		}
		return plain.Decode(data), nil
	}
}
