package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/alias"
	"github.com/zettcode/zettcode/internal/images"
	"github.com/zettcode/zettcode/internal/outputschema"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/messages"
)

// maxPromptFile bounds a system prompt and a schema.
const maxPromptFile = 1 << 20

// requestFlags are those of run that make up its request.
type requestFlags struct {
	fallbackModel, outputSchema, systemPrompt, appendSystemPrompt string
	images, tools                                                 []string
	plan                                                          bool
	maxTurns                                                      int
	maxCost                                                       float64
	// given reports whether a flag is on the command line.
	given func(name string) bool
}

func (r *requestFlags) register(command *cobra.Command, f *flags) {
	set := command.Flags()
	set.StringVar(&r.outputSchema, "output-schema", "", "a `file` with the JSON Schema that the answer must fit")
	set.StringVar(&r.systemPrompt, "system-prompt", "", "a `text` or file that replaces the built-in system prompt")
	set.StringVar(&r.appendSystemPrompt, "append-system-prompt", "", "a `text` or file to add to the system prompt")
	set.StringArrayVarP(&r.images, "image", "i", nil, "an image `file` to send with the prompt; can be repeated")
	set.BoolVar(&r.plan, "plan", false, "change nothing, and answer with a plan")
	set.StringArrayVar(&r.tools, "tools", nil, "the only `tools` that the model gets, such as 'read_file,grep,github__*'; '' for none")
	set.Var((*maxTurns)(&r.maxTurns), "max-turns", "stop after this `number` of model calls")
	set.Var((*maxCost)(&r.maxCost), "max-cost", "stop once the run and its subagents have cost this `amount`")
	set.BoolVar(&f.ephemeral, "ephemeral", false, "store nothing of the conversation")
	set.StringVar(&r.fallbackModel, "fallback-model", "", "the `model` that takes over if the first is overloaded or out of quota")
	_ = command.RegisterFlagCompletionFunc("fallback-model", f.completeModels) // The flag exists.
	r.given = set.Changed
}

// request checks the flags, and reads the files that they name. It has no prompt yet.
func (r *requestFlags) request() (request zettcode.Request, err error) {
	request = zettcode.Request{FallbackModel: r.fallbackModel, Plan: r.plan, Tools: toolNames(r.tools), MaxIterations: r.maxTurns, MaxCost: r.maxCost}
	if lists := strings.Join(r.tools, " "); strings.Contains(lists, "(") {
		return request, usagef("--tools %s: give only names. A rule goes in --allow or --deny", plain.Line(lists, 200))
	}
	if r.given("output-schema") {
		if request.OutputSchema, err = readSchema(r.outputSchema); err != nil {
			return request, usagef("--output-schema %s: %w", plain.Line(r.outputSchema, 200), err)
		}
	}
	if request.SystemPrompt, err = textOrFile(r.systemPrompt); err != nil {
		return request, usagef("--system-prompt %s: %w", r.systemPrompt, err)
	}
	if r.given("system-prompt") && strings.TrimSpace(request.SystemPrompt) == "" {
		return request, usagef("--system-prompt is empty. Leave it out for the built-in one")
	}
	if request.Instructions, err = textOrFile(r.appendSystemPrompt); err != nil {
		return request, usagef("--append-system-prompt %s: %w", r.appendSystemPrompt, err)
	}
	for _, path := range r.images {
		image, err := readImage(path)
		if err != nil {
			return request, usagef("--image %s: %w", path, err)
		}
		request.Parts = append(request.Parts, image)
	}
	return request, nil
}

// toolNames is nil without the flag, and empty for --tools "". Claude Code's names, which have capitals or a prefix, stand for ours.
func toolNames(lists []string) []string {
	if lists == nil {
		return nil
	}
	names := []string{}
	for name := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(lists, " "), ",", " ")) {
		if ours := alias.Tools(name); ours != nil && name != strings.ToLower(name) {
			names = append(names, ours...)
		} else {
			names = append(names, strings.TrimPrefix(alias.WithoutPlugin(name), "mcp__"))
		}
	}
	return names
}

func readSchema(path string) (json.RawMessage, error) {
	if strings.HasPrefix(path, "{") && !safefile.Exists(path) {
		return nil, errors.New("give the path of a file, not the schema itself")
	}
	data, err := readAtMost(path, maxPromptFile)
	if err == nil {
		_, err = outputschema.Parse(data)
	}
	return data, err
}

// textOrFile reads the file that a value names. What looks like a path must be one, or a typo would become the prompt.
func textOrFile(value string) (string, error) {
	info, err := os.Stat(value)
	if (err != nil || info.IsDir()) && !looksLikePath(value) {
		return value, nil
	}
	data, err := readAtMost(value, maxPromptFile)
	text := plain.Decode(data)
	if strings.ContainsRune(text, 0) {
		return "", errors.New("it is not a text file")
	}
	return text, err
}

// looksLikePath takes one word for a path. Chinese has no spaces, so other than ASCII it must also start with a directory that exists.
func looksLikePath(value string) bool {
	if len(strings.Fields(value)) != 1 {
		return false
	}
	if strings.ContainsFunc(value, func(r rune) bool { return r > unicode.MaxASCII }) {
		dir, _ := filepath.Split(value)
		return dir != "" && safefile.Exists(dir)
	}
	return strings.ContainsAny(value, `/\`) || slices.Contains([]string{".md", ".txt"}, filepath.Ext(value))
}

func readImage(path string) (messages.Part, error) {
	data, err := readAtMost(path, images.MaxFileSize)
	if err != nil {
		return messages.Part{}, err
	}
	return picture(data)
}

// picture checks an image now, so that an error can say where it came from.
func picture(data []byte) (messages.Part, error) {
	image, err := images.Prepare(data)
	return messages.Picture(image.Data), err
}

// readAtMost also reads a pipe, such as the shell's <(…). Its errors leave the path to the caller.
func readAtMost(path string, limit int) ([]byte, error) {
	var data []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, int64(limit)+1))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failure.Err
	}
	if len(data) > limit {
		return nil, fmt.Errorf("the file is over %d MB", limit>>20)
	}
	return data, err
}

// withPrompt returns the request with the prompt that a line stands for. It may be "/plan …", or the command of a plugin.
func withPrompt(ctx context.Context, client *zettcode.Client, request zettcode.Request, line messages.Part) (zettcode.Request, error) {
	if rest, found := cutPlan(line.Text); found {
		request.Plan, line.Text = true, rest
		if written, typed := cutPlan(line.Written); typed {
			line.Written = written
		}
		if rest == "" && len(request.Parts) == 0 {
			return request, usagef(`/plan needs a prompt, as in: zettcode run "/plan add paging"`)
		}
	}
	prompt, err := client.ExpandPart(ctx, line)
	request.Parts = slices.Insert(request.Parts, 0, prompt)
	return request, err
}

// cutPlan returns the prompt of a line that starts with "/plan".
func cutPlan(line string) (prompt string, found bool) {
	rest, found := strings.CutPrefix(line, "/plan")
	return strings.TrimSpace(rest), found && (rest == "" || unicode.IsSpace(rune(rest[0])))
}
