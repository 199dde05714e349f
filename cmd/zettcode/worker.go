package main

import (
	"github.com/spf13/cobra"

	"github.com/zettcode/zettcode"
)

func workerCommand(f *flags) *cobra.Command {
	command := &cobra.Command{
		Use:   "worker --listen ADDRESS --name NAME --invite FILE",
		Short: "Offer this machine for isolated tasks",
		Long: "Offer this machine for the isolated tasks of other zettcodes. It needs no settings and no model key.\n" +
			"--permission is the most that a task may do, and safe unless given.",
		Args: cobra.NoArgs,
	}
	options := zettcode.WorkerOptions{Log: func(text string) { notef("%s", text) }}
	set := command.Flags()
	set.StringVar(&options.Listen, "listen", "", "the `address` to listen on, such as 0.0.0.0:7700")
	set.StringVar(&options.Name, "name", "", "the `name` that parents call it by")
	set.StringVar(&options.Invite, "invite", "", "the `file` that gets the entry for a parent's settings")
	set.BoolVar(&options.Network, "network", false, "let sandboxed commands use the network")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if options.Listen == "" || options.Name == "" || options.Invite == "" {
			return usagef("give all of them: zettcode %s", command.Use)
		}
		ctx, stop := interruptible(command.Context(), 0)
		defer stop()
		options.Permission, options.Logger = zettcode.Permission(f.permission), f.log.logger
		return zettcode.ServeWorker(ctx, options)
	}
	return command
}
