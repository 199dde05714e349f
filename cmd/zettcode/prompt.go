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

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/images"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

const (
	maxInput = 32 << 20
	// stdinTimeout is for callers that leave stdin open and never write to it.
	stdinTimeout = 3 * time.Second
)

// readPrompt joins the arguments and piped text. A piped image joins the request's parts instead.
func readPrompt(ctx context.Context, arguments []string, request *zettcode.Request) (messages.Part, error) {
	dash := slices.Contains(arguments, "-")
	prompt := messages.Text(joinPrompt(withoutDash(arguments)))
	if dash || !term.IsTerminal(int(os.Stdin.Fd())) {
		piped, err := readPipe(ctx, dash || prompt.Text == "")
		switch {
		case err != nil:
			return prompt, err
		case images.Sniff(piped):
			image, err := picture(piped)
			if err != nil {
				return prompt, usagef("the piped image: %w", err)
			}
			request.Parts = append(request.Parts, image)
		case prompt.Text == "":
			prompt = messages.Verbatim(plain.Decode(piped))
		default:
			if text := plain.Decode(piped); strings.TrimSpace(text) != "" {
				prompt = messages.Text(prompt.Text + "\n\n").WithVerbatim(text)
			}
		}
	}
	if strings.TrimSpace(prompt.Text) == "" && len(request.Parts) == 0 {
		return prompt, usagef(`there is no prompt. Give one, as in: zettcode run "explain this repository", or pipe it in`)
	}
	return prompt, nil
}

// withoutDash removes the "-" that stands for stdin.
func withoutDash(arguments []string) []string {
	return slices.DeleteFunc(arguments, func(word string) bool { return word == "-" })
}

func readPipe(ctx context.Context, waitForever bool) ([]byte, error) {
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
			if !inPipeline() {
				notef(`No input arrived on stdin in %v, so the run goes on without it. Add "-" to wait for it.`, stdinTimeout)
				return nil, nil
			}
		}
	}
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-ended:
		if err != nil {
			return nil, fmt.Errorf("cannot read stdin: %w", err)
		}
		if len(data) > maxInput {
			return nil, usagef("the piped input is over 32 MB. Save it to a file and name the file in the prompt")
		}
		return data, nil
	}
}

// inPipeline reports whether stdin is the output of a command that the same shell has started. Only Linux tells.
func inPipeline() bool {
	stdin, err := os.Stdin.Stat()
	if err != nil || stdin.Mode()&os.ModeNamedPipe == 0 {
		return false
	}
	siblings, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", os.Getppid()))
	return slices.ContainsFunc(strings.Fields(string(siblings)), func(pid string) bool {
		stdout, err := os.Stat("/proc/" + pid + "/fd/1")
		return err == nil && os.SameFile(stdin, stdout)
	})
}
