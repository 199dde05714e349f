package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/oauth"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/plugins/mcp"
	"github.com/zettcode/zettcode/plugins/registry"
)

func mcpCommand(f *flags) *cobra.Command {
	command := &cobra.Command{Use: "mcp", Short: "List, add, remove or sign in to MCP servers", Args: subcommandsOnly}
	asJSON := jsonFlag(command)
	list := &cobra.Command{Use: "list", Short: "List the servers, and those that other agents offer, without starting any", Args: cobra.NoArgs}
	list.Flags().AddFlagSet(command.Flags())
	list.RunE = f.withServers(func(_ context.Context, servers *registry.ServerList, _ []string) error {
		return listServers(servers, *asJSON)
	})
	command.RunE = list.RunE
	command.AddCommand(list, addServerCommand(f), removeServerCommand(f), importServersCommand(f), serverLoginCommand(f), serverLogoutCommand(f))
	return command
}

func (f *flags) openServers() (*registry.ServerList, error) {
	options := []zettcode.Option{zettcode.WithConfigPath(f.config)}
	if f.trust {
		options = append(options, zettcode.WithTrust())
	}
	return zettcode.OpenServerList(f.workspace, options...)
}

func (f *flags) withServers(use func(context.Context, *registry.ServerList, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, arguments []string) error {
		servers, err := f.openServers()
		if err != nil {
			return err
		}
		ctx, stop := interruptible(command.Context(), 0)
		defer stop()
		if err := use(ctx, servers, arguments); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		return nil
	}
}

func (f *flags) completeServers(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if servers, err := f.openServers(); err == nil {
		listed, _ := servers.List()
		for _, server := range listed {
			names = append(names, cell(server.Name))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func listServers(servers *registry.ServerList, asJSON bool) error {
	listed, problems := servers.List()
	for _, problem := range problems {
		notef("%s", problem)
	}
	if asJSON {
		return printJSON(listed)
	}
	var rows [][]string
	hint := "`zettcode doctor` connects to them."
	for _, server := range listed {
		state := "on"
		switch {
		case server.OfferedBy != "":
			state, hint = "offered by "+server.OfferedBy, "`zettcode mcp import [NAME]` adds those that are offered."
		case server.Untrusted:
			state = "waits for /trust"
		case server.SignedIn:
			state = "signed in"
		}
		rows = append(rows, []string{cell(server.Name), state, cell(server.Target), plain.Line(server.Source, 400)})
	}
	if len(listed) == 0 {
		hint = "No MCP server is set up. See `zettcode mcp add --help`."
	}
	err := printTable(rows)
	notef("%s", hint)
	return err
}

func completeScope() cobra.CompletionFunc {
	return choices([]config.Scope{config.ScopeGlobal, config.ScopeWorkspace})
}

// scopeFlag also takes the words of other agents.
type scopeFlag config.Scope

func (s *scopeFlag) Set(text string) error {
	switch strings.ToLower(text) {
	case "global", "user":
		*s = scopeFlag(config.ScopeGlobal)
	case "workspace", "project":
		*s = scopeFlag(config.ScopeWorkspace)
	default:
		return errors.New("give global or workspace")
	}
	return nil
}

func (s *scopeFlag) String() string { return string(*s) }
func (*scopeFlag) Type() string     { return "scope" }

// serverFlags are the flags of `mcp add`.
type serverFlags struct {
	mcp.Server
	env, headers []string
	transport    string
	timeout      timeout
}

func addServerCommand(f *flags) *cobra.Command {
	command := &cobra.Command{
		Use: "add NAME (URL | -- COMMAND [ARGUMENT...])", Short: "Add a server to your list, or to the workspace's",
		Example: "  zettcode mcp add notes -- npx -y notes-server\n" +
			"  zettcode mcp add tracker https://tracker.example/mcp --header 'Authorization: Bearer ${TRACKER_TOKEN}'",
	}
	var given serverFlags
	scope, set := scopeFlag(config.ScopeGlobal), command.Flags()
	set.VarP(&scope, "scope", "s", "whose list: global, or workspace for .zettcode/mcp.json")
	_ = command.RegisterFlagCompletionFunc("scope", completeScope())
	set.StringArrayVar(&given.env, "env", nil, "a variable for the command, as `NAME=VALUE`; can be repeated")
	set.StringArrayVarP(&given.headers, "header", "H", nil, "a header, as `'NAME: VALUE'`; can be repeated")
	set.StringVar(&given.URL, "url", "", "the `address`, if it is not an argument")
	set.StringVarP(&given.transport, "transport", "t", "", "the `kind`: stdio, http or sse (default: found out)")
	_ = command.RegisterFlagCompletionFunc("transport", choices([]string{"stdio", "http", "sse"}))
	set.Var(&given.timeout, "timeout", "how long a call may go without an answer (default 5m)")
	set.StringVar(&given.OAuth.ClientID, "client-id", "", "the `id` of an OAuth client that is registered already")
	set.StringVar(&given.OAuth.ClientSecret, "client-secret", "", "its `secret`, best as '${VARIABLE}'")
	set.IntVar(&given.OAuth.CallbackPort, "callback-port", 0, "the `port` of its redirect address, http://localhost:PORT/callback")
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w. Put -- before a command that has flags of its own", err)
	})
	command.RunE = f.withServers(func(ctx context.Context, servers *registry.ServerList, arguments []string) error {
		server, err := given.server(arguments)
		if err != nil {
			return usageError{err}
		}
		path, err := servers.Add(ctx, config.Scope(scope), server)
		if err != nil {
			return err
		}
		notef("Added %s to %s. `zettcode doctor` checks it.", server.Name, path)
		if config.Scope(scope) == config.ScopeWorkspace {
			notef("It starts once you have reviewed it in /trust. Others will read this file, so write secrets as ${VARIABLE}.")
		}
		return nil
	})
	return command
}

func (given *serverFlags) server(arguments []string) (s mcp.Server, err error) {
	s = given.Server
	isURL := len(arguments) > 1 && (strings.Contains(arguments[1], "://") || given.transport == "http" || given.transport == "sse")
	switch {
	case !slices.Contains([]string{"", "stdio", "http", "sse"}, given.transport):
		return s, errors.New("--transport must be stdio, http or sse")
	case len(arguments) == 1 && s.URL != "":
	case len(arguments) < 2 || s.URL != "" || isURL && len(arguments) > 2:
		return s, errors.New("add takes a name, and then either a URL or -- and a command")
	case isURL:
		s.URL = arguments[1]
	default:
		s.Command, s.Args = arguments[1], arguments[2:]
	}
	if err := given.checkFor(s.URL); err != nil {
		return s, err
	}
	s.Name, s.SSE, s.Timeout = arguments[0], given.transport == "sse", time.Duration(given.timeout)
	if s.Env, err = pairs(given.env, "=", "--env takes NAME=VALUE"); err != nil {
		return s, err
	}
	s.Headers, err = pairs(given.headers, ":", "--header takes 'NAME: VALUE'")
	return s, err
}

// checkFor refuses what could never work with an address, or with a command if that is empty.
func (given *serverFlags) checkFor(address string) error {
	scheme, _, _ := strings.Cut(strings.ToLower(address), "://")
	switch {
	case address == "" && (len(given.headers) > 0 || given.OAuth.ClientID+given.OAuth.ClientSecret != "" || given.OAuth.CallbackPort != 0):
		return errors.New("--header and the OAuth client are for a URL. Give a command its token with --env")
	case address == "":
	case len(given.env) > 0 || given.transport == "stdio":
		return errors.New("--env and --transport stdio are for a command")
	case scheme != "http" && scheme != "https" && !strings.HasPrefix(address, "${"):
		return errors.New("the URL must start with http:// or https://")
	}
	return nil
}

// pairs quotes no item in its error, since one may be a secret.
func pairs(items []string, separator, usage string) (map[string]string, error) {
	table := map[string]string{}
	for _, item := range items {
		name, value, ok := strings.Cut(item, separator)
		if !ok || len(strings.Fields(name)) != 1 {
			return nil, errors.New(usage)
		}
		table[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return table, nil
}

func removeServerCommand(f *flags) *cobra.Command {
	command := &cobra.Command{Use: "remove NAME", Short: "Remove a server", Args: oneArgument("the server's name"), ValidArgsFunction: f.completeServers}
	scope := scopeFlag(config.ScopeBoth)
	command.Flags().VarP(&scope, "scope", "s", "whose list to look in: global or workspace")
	_ = command.RegisterFlagCompletionFunc("scope", completeScope())
	command.RunE = f.withServers(func(ctx context.Context, servers *registry.ServerList, arguments []string) error {
		path, err := servers.Remove(ctx, config.Scope(scope), arguments[0])
		if err == nil {
			notef("Removed %s from %s.", arguments[0], path)
		}
		return err
	})
	return command
}

func importServersCommand(f *flags) *cobra.Command {
	return &cobra.Command{
		Use: "import [NAME...]", Short: "Copy your servers from Claude Code, Cursor, VS Code, Codex and Gemini CLI", ValidArgsFunction: f.completeServers,
		RunE: f.withServers(func(ctx context.Context, servers *registry.ServerList, names []string) error {
			imported, err := servers.Import(ctx, names...)
			for _, server := range imported {
				notef("Added %s from %s: %s", server.Name, server.OfferedBy, server.Target)
			}
			if err == nil && len(imported) == 0 {
				notef("No other agent has a server that zettcode lacks.")
			}
			return err
		}),
	}
}

func serverLoginCommand(f *flags) *cobra.Command {
	command := &cobra.Command{Use: "login NAME", Short: "Sign in to a server with OAuth", Args: oneArgument("the server's name"), ValidArgsFunction: f.completeServers}
	noBrowser := command.Flags().Bool("no-browser", false, "only print the address to sign in at")
	command.RunE = f.withServers(func(ctx context.Context, servers *registry.ServerList, arguments []string) error {
		err := servers.Login(ctx, arguments[0], mcp.User(oauth.Terminal(ctx, os.Stdin, os.Stderr, !*noBrowser)))
		if err == nil {
			notef("Signed in to %s.", arguments[0])
		}
		return err
	})
	return command
}

func serverLogoutCommand(f *flags) *cobra.Command {
	return &cobra.Command{
		Use: "logout NAME", Short: "Delete a server's tokens", Args: oneArgument("the server's name"), ValidArgsFunction: f.completeServers,
		RunE: f.withServers(func(ctx context.Context, servers *registry.ServerList, arguments []string) error {
			wasSignedIn, err := servers.Logout(ctx, arguments[0])
			if wasSignedIn {
				notef("Signed out of %s.", arguments[0])
			} else if err == nil {
				notef("You were not signed in to %s.", arguments[0])
			}
			return err
		}),
	}
}
