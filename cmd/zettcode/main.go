// Command zettcode is a coding agent for the terminal.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	cmap "github.com/orcaman/concurrent-map"
	"github.com/spf13/cobra"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/view"
)

func main() {
	// The actor library makes 1,024 maps of this many shards each, which costs 4 ms and 3 MB at the default.
	cmap.SHARD_COUNT = 1
	os.Exit(execute())
}

// The exit statuses.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// usageError is a command line that cannot be carried out as it is.
type usageError struct{ error }

func usagef(format string, arguments ...any) error {
	return usageError{fmt.Errorf(format, arguments...)}
}

func execute() int {
	root := rootCommand()
	// Whatever cobra refuses before a command starts is a matter of usage.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	command, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	if !started {
		err = usagef("%w\nSee `%s --help`", err, command.CommandPath())
	}
	fmt.Fprintln(os.Stderr, "zettcode:", plain.Visible(err.Error()))
	_, isUsage := errors.AsType[usageError](err)
	_, isConfig := errors.AsType[*config.Error](err)
	switch {
	case errors.Is(err, errInterrupted):
		return exitInterrupted
	case isUsage, isConfig, errors.Is(err, view.ErrNoTerminal), errors.Is(err, zettcode.ErrSessionNotFound), errors.Is(err, zettcode.ErrSessionAmbiguous):
		return exitUsage
	default:
		return exitFailed
	}
}

// buildCommands are those that a build tag adds.
var buildCommands []*cobra.Command

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	f := &flags{}
	root := &cobra.Command{
		Use:   "zettcode",
		Short: "A coding agent for the terminal",
		Long: "Describe a change, and a model of your choice reads, edits and runs things in your repository.\n" +
			"Without a command, zettcode opens its screen.",
		Version:                    zettcode.Version(),
		SilenceUsage:               true,
		SilenceErrors:              true,
		SuggestionsMinimumDistance: 2,
		Args:                       subcommandsOnly,
		RunE: func(command *cobra.Command, _ []string) error {
			return view.Run(command.Context(), view.Options{Open: f.openForScreen, ConfigPath: f.config})
		},
	}
	f.register(root)
	root.AddCommand(runCommand(f), acpCommand(f), sessionsCommand(f), exportCommand(f), usageCommand(f), modelsCommand(f), doctorCommand(f), workerCommand(f))
	root.AddCommand(buildCommands...)
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Args, completion.RunE = subcommandsOnly, needsSubcommand
	}
	return root
}

func subcommandsOnly(command *cobra.Command, arguments []string) error {
	if len(arguments) == 0 {
		return nil
	}
	advice := plain.Suggest(arguments[0], subcommands(command))
	if !command.HasParent() {
		advice += "\nTo send a prompt, use: zettcode run \"PROMPT\""
	}
	return fmt.Errorf("unknown command %q. %s", plain.Line(arguments[0], 40), advice)
}

func needsSubcommand(command *cobra.Command, _ []string) error {
	return usagef("%s needs one of: %s", command.Name(), plain.List(subcommands(command)))
}

func subcommands(command *cobra.Command) (names []string) {
	for _, sub := range command.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return names
}
