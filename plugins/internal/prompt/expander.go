package prompt

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/child"
)

const (
	commandTimeout = 2 * time.Minute
	// maxOutput is kept of each inline command.
	maxOutput = 32 << 10
)

// Expander makes prompts from templates. Its zero value runs no command.
type Expander struct {
	Host *plugins.Host
	// Review puts a template's commands, if it has any, up for the user's trust. It is called while the plugins load.
	Review func(Template)
	// Trusted reports whether they may run now.
	Trusted func(context.Context, Template) bool
}

// Command returns the slash command of a template. Each call gets the text from read, so that it can be kept on disk.
func (e Expander) Command(t Template, read func() (Template, error)) plugins.Command {
	if e.Review != nil {
		e.Review(t)
	}
	return plugins.Command{
		Name: t.Name, Description: plain.Line(t.Description, 200), Hint: plain.Line(t.Hint, 100), Source: t.Path,
		Expand: func(ctx context.Context, line string) (string, error) {
			now, err := read()
			if err != nil {
				return "", err
			}
			return e.Expand(ctx, now, line)
		},
		Written: func(line string) string {
			now, _ := read() // Expand reports it.
			return now.Written(line)
		},
	}
}

// Expand fills in the arguments, or else adds them at the end. Neither they nor a command's output are searched for placeholders.
func (e Expander) Expand(ctx context.Context, t Template, line string) (string, error) {
	hasCommands := len(t.Commands()) > 0
	trusted := hasCommands && e.Trusted != nil && e.Trusted(ctx, t)
	given := newArguments(t, line)
	var text strings.Builder
	for _, p := range t.parts() {
		switch {
		case !p.isCommand:
			text.WriteString(given.inProse(t.Variables.Expand(p.text)))
		case !trusted:
			text.WriteString("[not run: `" + given.inProse(t.Variables.Expand(p.text)) + "`]")
		default:
			output, err := e.run(ctx, t, p.text, given)
			if err != nil {
				return "", fmt.Errorf("%s: the command `%s` failed: %w", t.Path, plain.Line(p.text, 100), err)
			}
			text.WriteString(output)
		}
	}
	if !given.used {
		return strings.TrimSpace(strings.TrimSpace(text.String()) + "\n\n" + line), nil
	}
	return strings.TrimSpace(text.String()), nil
}

// run returns what a command printed. A status other than 0 is part of that, since it may be what the prompt is about.
func (e Expander) run(ctx context.Context, t Template, command string, given *arguments) (string, error) {
	script, variables := given.inCommand(command), map[string]string{}
	maps.Copy(variables, t.Variables)
	cmd := exec.Command("sh", "-c", script, "sh")
	// The system limits the size of a program's arguments, and a piped diff must not fail a command that ignores it.
	if parameterPattern().MatchString(script) {
		cmd.Args, variables[allVariable] = append(cmd.Args, given.words...), given.line
	}
	cmd.Dir, cmd.Env = e.Host.Config.Workspace, child.Environment(e.Host.Secrets, variables)
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, fmt.Errorf("it did not end within %v", commandTimeout))
	defer cancel()
	output, err := child.Run(ctx, e.Host, cmd)
	text := child.Cut(child.Text(e.Host.Secrets, append(output.Stdout, output.Stderr...)), maxOutput)
	if output.Status != 0 {
		text += fmt.Sprintf("\n[exit status %d]", output.Status)
	}
	return text, err
}
