package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/mcp"
	"github.com/zettcode/zettcode/plugins/registry"
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// loadCommands renews the commands of plugins, which come and go with their servers.
func (a *app) loadCommands(then func()) (cancelTask func()) {
	return load(a, func(context.Context) ([]plugins.Command, error) { return a.client.Commands(), nil }, func(loaded []plugins.Command) {
		a.pluginCommands = nil
		for _, offered := range loaded {
			if _, taken := findCommand(a.commands(), offered.Name); !taken {
				a.pluginCommands = append(a.pluginCommands, command{strings.ToLower(offered.Name), "[text]", plain.Line(offered.Description, 200), pluginCommand(offered.Name)})
			}
		}
		then()
	})
}

// pluginCommand sends the prompt that a plugin's command stands for.
func pluginCommand(name string) func(*app, string) error {
	return func(a *app, argument string) error {
		session, line := a.chat.session, strings.TrimSpace("/"+name+" "+argument)
		fetch(a.loop, func(ctx context.Context) (string, error) { return a.client.Expand(ctx, line) }, func(prompt string, err error) {
			switch {
			case err != nil:
			case prompt == line:
				err = fmt.Errorf("/%s is no longer on offer", name)
			default:
				err = session.Send(prompt)
			}
			a.restoreRefused(line, err)
		})
		return nil
	}
}

func (a *app) showPlugins(string) error {
	load(a, a.client.Plugins, func(report registry.Report) {
		a.panels.Open(&panel.Text{Title: "Plugins", Lines: func(width int) []text.Line {
			marked := func(s string, mark text.Span) []text.Line {
				return text.Hang(text.Plain.Wrap(s, width-2), mark, text.Gap(2))
			}
			var lines []text.Line
			for _, failure := range report.Failures {
				lines = append(lines, marked(failure, text.Fg(theme.Error).Span("✗ "))...)
			}
			if lines != nil {
				lines = slices.Concat([]text.Line{heading("Left out")}, lines, []text.Line{nil})
			}
			return slices.Concat(lines, []text.Line{heading("Loaded")}, marked(cmp.Or(plain.List(report.Loaded), "None"), text.Fg(theme.Success).Span("● ")))
		}})
	})
	return nil
}

func (a *app) showServers(string) error {
	list := &panel.List{Title: "MCP servers", Empty: "Looking…", PickVerb: "reconnects", KeepOpen: true}
	var servers []mcp.Status
	var newest latestTask
	refresh := func() {
		newest.replace(load(a, a.client.Servers, func(now []mcp.Status) {
			servers, list.Empty = now, "None is set up. List them in "+a.settings.MCP.Config
			newest.replace(load(a, a.client.CheckServers, func(settled []mcp.Status) { servers = settled }))
		}))
	}
	list.Live = func() []panel.Item {
		items := make([]panel.Item, len(servers))
		for i, server := range servers {
			items[i] = serverItem(server)
			if server.State == mcp.Untrusted {
				continue
			}
			items[i].Pick = func() {
				newest.replace(nil)
				servers[i] = mcp.Status{Name: server.Name, State: mcp.Starting}
				// A failure shows in the server's row.
				fetch(a.loop, func(ctx context.Context) (bool, error) { return true, a.client.Reconnect(ctx, server.Name) }, func(bool, error) { refresh() })
			}
		}
		return items
	}
	list.Cancel = func() { newest.replace(nil) }
	refresh()
	a.panels.Open(list)
	return nil
}

func serverItem(server mcp.Status) panel.Item {
	item := panel.Item{Label: server.Name, Note: string(server.State), Tone: theme.Warning, About: server.Detail}
	switch server.State {
	case mcp.Connected:
		item.Detail, item.Tone = plain.Count(server.Tools, "tool"), theme.Success
	case mcp.Failed:
		item.Tone = theme.Error
	case mcp.Untrusted:
		item.About = "It belongs to this workspace. /trust shows what it would run."
	}
	return item
}

func (a *app) showHarness(argument string) error {
	argument = strings.ToLower(argument)
	switch argument {
	case "":
	case "on", "off":
		a.flash("harness: " + argument)
		return a.client.UseHarness(argument == "on")
	default:
		return errors.New("the harness can be on or off")
	}
	var defined []registry.HarnessTool
	list := &panel.List{Title: "Harness", PickVerb: "switches", KeepOpen: true, About: "Its tools are Python scripts, which run under the same permission as a command.", Live: func() []panel.Item {
		on := a.client.Harness()
		items := []panel.Item{{Label: "Let the model write tools", Note: "off", Pick: func() { a.report(a.client.UseHarness(!a.client.Harness())) }}}
		if on {
			items[0].Note, items[0].Tone = "on", theme.Success
		}
		for _, tool := range defined {
			items = append(items, panel.Item{Label: tool.Name, Detail: plain.Line(tool.Description, 200), About: "To remove it, delete " + tool.Path})
		}
		return items
	}}
	load(a, func(context.Context) ([]registry.HarnessTool, error) { return a.client.HarnessTools(), nil }, func(tools []registry.HarnessTool) { defined = tools })
	a.panels.Open(list.With(list.Live()))
	return nil
}

func (a *app) reviewTrust(string) error {
	load(a, a.client.Untrusted, func(items []registry.Item) {
		if len(items) == 0 {
			a.notice("Nothing in this workspace waits for your trust.")
		} else {
			a.offer(a.trustPanel(items))
		}
	})
	return nil
}

// offerTrust leaves the keys to the draft, since the user has not asked for the panel.
func (a *app) offerTrust() {
	load(a, a.client.Untrusted, func(items []registry.Item) {
		if len(items) > 0 && a.pending.panel == nil {
			a.offer(a.trustPanel(items))
			a.pending.focused = false
		}
	})
}

func (a *app) trustPanel(items []registry.Item) panel.Panel {
	trust := func() {
		do(a, a.client.Trust, func() { a.notice("Trusted. A change to any of it will ask again.") })
	}
	return &panel.Confirm{
		Title: "Trust this workspace?", Tone: theme.Warning, Reason: "All of it would run with your rights, outside any sandbox.",
		Choices: []panel.Choice{
			{Key: "t", Short: "trust", Long: "Trust it, until any of it changes", Do: trust},
			{Key: "esc", Short: "not now", Long: "Not now; /trust asks again"},
		},
		Body: func(width int) (lines []text.Line) {
			for _, item := range items {
				source := strings.TrimPrefix(item.Source, a.settings.Workspace+"/")
				lines = append(lines, text.Line{text.Plain.Span(item.Kind + " "), text.Fg(theme.Link).With(text.Bold).Span(item.Name), text.Muted.Span("  " + source)}.Wrap(width)...)
				for _, line := range item.Runs {
					lines = append(lines, panel.Verbatim(line, "· ", width)...)
				}
			}
			return lines
		},
	}
}
