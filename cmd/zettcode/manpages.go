//go:build manpages

package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/zettcode/zettcode"
)

// Only the build that makes the archives has this command, since the generator is large.
func init() {
	buildCommands = append(buildCommands, &cobra.Command{
		Use: "manpages DIRECTORY", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			command.Root().DisableAutoGenTag = true
			return doc.GenManTree(command.Root(), &doc.GenManHeader{Section: "1", Source: "zettcode " + zettcode.Version()}, arguments[0])
		},
	})
}
