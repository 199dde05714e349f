package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/images"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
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
