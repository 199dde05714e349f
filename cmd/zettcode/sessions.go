package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/messages"
)

func sessionsCommand(f *flags) *cobra.Command {
	command := &cobra.Command{
		Use:               "sessions [QUERY]",
		Short:             "List, search, rename, fork or delete sessions",
		Example:           "  zettcode sessions paging\n  zettcode sessions --rename 3f8a \"Paging for users\"",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var filter zettcode.SessionFilter
	var rename, fork, remove string
	set, asJSON := command.Flags(), jsonFlag(command)
	set.BoolVar(&filter.All, "all", false, "include other workspaces")
	set.IntVar(&filter.Limit, "limit", 0, "list at most this many (default: all)")
	set.StringVar(&rename, "rename", "", "give the session with this `id` the title that follows")
	set.StringVar(&fork, "fork", "", "copy the session with this `id`, and print the new id")
	set.StringVar(&remove, "delete", "", "delete the session with this `id`")
	command.RunE = func(command *cobra.Command, arguments []string) error {
		ctx, words := command.Context(), strings.Join(arguments, " ")
		return f.withArchive(func(archive *zettcode.Archive) error {
			switch renames, forks, removes := set.Changed("rename"), set.Changed("fork"), set.Changed("delete"); {
			case renames && forks, removes && (renames || forks), (forks || removes) && words != "", renames && words == "":
				return usagef("give one of: --rename ID TITLE, --fork ID, --delete ID")
			case renames:
				return archive.Rename(ctx, rename, words)
			case removes:
				return archive.Delete(ctx, remove)
			case forks:
				info, err := archive.Fork(ctx, fork)
				if err == nil {
					_, err = fmt.Println(info.ID)
				}
				return err
			}
			filter.Query = words
			return listSessions(ctx, archive, filter, *asJSON)
		})
	}
	return command
}

func listSessions(ctx context.Context, archive *zettcode.Archive, filter zettcode.SessionFilter, asJSON bool) error {
	sessions, err := archive.Sessions(ctx, filter)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(append([]messages.SessionInfo{}, sessions...))
	case len(sessions) == 0 && filter.All:
		notef("No sessions found.")
	case len(sessions) == 0:
		notef("No sessions found in this workspace. --all includes the others.")
	}
	var rows [][]string
	for _, session := range sessions {
		row := []string{session.ID, humanize.Time(session.Updated), plain.Count(session.Messages, "message"), cell(session.Name())}
		if filter.All {
			row = append(row, cell(session.Workspace))
		}
		if session.Match != "" && session.Match != session.Name() {
			row = append(row, cell(session.Match))
		}
		rows = append(rows, row)
	}
	return printTable(rows)
}

func exportCommand(f *flags) *cobra.Command {
	command := &cobra.Command{
		Use:               "export ID",
		Short:             "Write a session as an offline HTML page, or as Markdown",
		Args:              oneArgument("a session id. `zettcode sessions` lists them"),
		ValidArgsFunction: f.completeSessions,
	}
	output := command.Flags().StringP("output", "o", "", "write to this `file` instead of stdout")
	name := command.Flags().String("format", "", "html or markdown (default: markdown for a .md file, else html)")
	_ = command.RegisterFlagCompletionFunc("format", choices([]string{"html", "markdown"})) // The flag exists.
	command.RunE = func(command *cobra.Command, arguments []string) error {
		format := zettcode.HTML
		switch choice, extension := strings.ToLower(*name), strings.ToLower(filepath.Ext(*output)); {
		case choice == "markdown", choice == "md", choice == "" && (extension == ".md" || extension == ".markdown"):
			format = zettcode.Markdown
		case choice != "" && choice != "html":
			return usagef("Unknown format: %s. Try one of: html, markdown", *name)
		}
		return f.withArchive(func(archive *zettcode.Archive) error {
			if *output == "" {
				return archive.Export(command.Context(), arguments[0], os.Stdout, format)
			}
			var whole bytes.Buffer
			if err := archive.Export(command.Context(), arguments[0], &whole, format); err != nil {
				return err
			}
			return safefile.Write(*output, whole.Bytes(), 0o600)
		})
	}
	return command
}

// oneArgument accepts exactly one argument.
func oneArgument(what string) cobra.PositionalArgs {
	return func(command *cobra.Command, arguments []string) error {
		if len(arguments) != 1 {
			return fmt.Errorf("%s takes one argument: %s", command.Name(), what)
		}
		return nil
	}
}
