package main

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// flags are those that all commands share.
type flags struct {
	workspace, model, effort, permission, config, resume, debug, check string
	latest, trust, dropDeny                                            bool
	allow, deny, directories                                           []string
	// worktree is nil without its flag, which only some commands have.
	worktree *string
	// client is the last one that was opened.
	client *zettcode.Client
	// ephemeral is a flag of run alone.
	ephemeral bool
	// picks means that the screen asks which session to resume.
	picks bool
	// given reports whether a flag is on the command line.
	given func(name string) bool
	log   *debugLog
}

func newFlags() *flags { return &flags{log: &debugLog{}} }

func (f *flags) register(root *cobra.Command) {
	set := root.PersistentFlags()
	set.StringVarP(&f.workspace, "workspace", "w", "", "the `directory` to work in (default: the current one)")
	set.StringVarP(&f.model, "model", "m", "", "the `name` of the model to use")
	set.StringVarP(&f.effort, "effort", "e", "", "the reasoning `effort`: "+plain.List(messages.Efforts()))
	set.StringVar(&f.permission, "permission", "", "the `level` for commands: "+plain.List(messages.Permissions()))
	set.StringArrayVar(&f.allow, "allow", nil, "a `rule` for what runs without asking, such as 'Bash(go test *)'; can be repeated")
	set.StringArrayVar(&f.deny, "deny", nil, "a `rule` for what never runs, such as 'Read(./vault/**)'; can be repeated")
	set.BoolVar(&f.dropDeny, "drop-deny", false, "resume a session without the --deny rules of its last run")
	set.StringArrayVar(&f.directories, "add-dir", nil, "another `directory` that counts as the workspace; can be repeated")
	set.StringVar(&f.check, "check", "", "a `command` that must succeed before a run is done; a failure goes back to the model")
	set.StringVar(&f.config, "config", "", "the settings `file` (default: $ZETTCODE_CONFIG, or ~/.zettcode/config.toml)")
	set.StringVarP(&f.resume, "resume", "r", "", "resume the session whose `id` starts with this; alone, choose one on the screen")
	set.BoolVarP(&f.latest, "continue", "c", false, "resume this workspace's latest session")
	set.BoolVar(&f.trust, "trust", false, "run the workspace's own MCP servers, plugins and hooks, this once")
	set.StringVar(&f.debug, "debug", "", "append a log of requests, responses and timings to this `file`")
	f.given = set.Changed

	for name, complete := range map[string]cobra.CompletionFunc{
		"effort": choices(messages.Efforts()), "permission": choices(messages.Permissions()),
		"model": f.completeModels, "resume": f.completeSessions,
	} {
		// This fails only for a flag that does not exist.
		_ = root.RegisterFlagCompletionFunc(name, complete)
	}
	_ = root.MarkPersistentFlagDirname("workspace")
	_ = root.MarkPersistentFlagDirname("add-dir")
}

// allowBareResume gives an -r without an id an empty one. The flag library's optional values would break "-r ID".
func allowBareResume(arguments []string) []string {
	arguments = slices.Clone(arguments)
	for i, argument := range arguments {
		if argument == "--" || argument == cobra.ShellCompRequestCmd || argument == cobra.ShellCompNoDescRequestCmd {
			break
		}
		if (argument == "-r" || argument == "--resume") && (i+1 == len(arguments) || strings.HasPrefix(arguments[i+1], "-")) {
			arguments[i] = "--resume="
		}
	}
	return arguments
}

// open makes the client that the flags describe.
func (f *flags) open(extra ...zettcode.Option) (*zettcode.Client, error) {
	options := []zettcode.Option{
		zettcode.WithConfigPath(f.config), zettcode.WithModel(f.model), zettcode.WithEffort(zettcode.Effort(f.effort)), zettcode.WithResume(f.resume),
		zettcode.WithAllow(f.allow...), zettcode.WithDeny(f.deny...), zettcode.WithDirectories(f.directories...),
		zettcode.WithLogger(f.log.logger), zettcode.Configure(f.log.hide),
	}
	if f.given("permission") {
		level, err := config.ParsePermission(zettcode.Permission(f.permission))
		if err != nil {
			return nil, err
		}
		options = append(options, zettcode.WithPermission(level))
	}
	for _, dir := range f.directories {
		path, _ := config.ExpandPath(dir)
		if _, err := os.Stat(path); err != nil {
			return nil, usagef("--add-dir needs a directory that exists: %w", err)
		}
	}
	if f.given("check") {
		options = append(options, zettcode.WithCheck(f.check))
	}
	if f.worktree != nil {
		options = append(options, zettcode.WithWorktree(*f.worktree))
	}
	if f.ephemeral {
		options = append(options, zettcode.WithEphemeral())
	}
	if f.dropDeny {
		options = append(options, zettcode.WithDropDeny())
	}
	if f.trust {
		options = append(options, zettcode.WithTrust())
	}
	switch {
	case f.given("resume") && f.latest:
		return nil, usagef("give --resume or --continue, not both")
	case f.given("resume") && f.resume == "" && !f.picks:
		return nil, usagef("--resume needs a session id. `zettcode sessions` lists them")
	case f.latest:
		options = append(options, zettcode.WithContinue())
	}
	noteWorktree(f.client) // of the one that the screen has left
	client, err := zettcode.New(f.workspace, append(options, extra...)...)
	f.client = client
	return client, err
}

// openForScreen lets the sessions on screen find each other, unless the settings say otherwise.
func (f *flags) openForScreen(extra ...zettcode.Option) (*zettcode.Client, error) {
	return f.open(append(extra, zettcode.Configure(func(c *config.Config) {
		c.Sessions.Enabled = cmp.Or(c.Sessions.Enabled, new(true))
	}))...)
}

// withArchive runs a command that needs the stored sessions and no model.
func (f *flags) withArchive(use func(*zettcode.Archive) error) error {
	settings, err := config.Load(f.config)
	if err != nil {
		return err
	}
	settings.Workspace = f.workspace
	archive, err := zettcode.OpenArchive(settings)
	if err != nil {
		return err
	}
	defer archive.Close()
	return use(archive)
}

func choices[S ~string](all []S) cobra.CompletionFunc {
	names := make([]cobra.Completion, len(all))
	for i, choice := range all {
		names[i] = string(choice)
	}
	return cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveKeepOrder)
}

func (f *flags) completeModels(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	models, _ := zettcode.ListModels(f.config)
	for _, model := range models {
		names = append(names, cell(model.Name))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (f *flags) completeSessions(command *cobra.Command, _ []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	_ = f.withArchive(func(archive *zettcode.Archive) error {
		sessions, err := archive.Sessions(command.Context(), zettcode.SessionFilter{Limit: 30})
		for _, session := range sessions {
			ids = append(ids, cobra.CompletionWithDesc(session.ID, cell(session.Name())))
		}
		return err
	})
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
