package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/plugins/mcp"
)

// finding is the outcome of one of the doctor's checks.
type finding struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

func found(name, detail string, err error) finding {
	if err != nil {
		detail = err.Error()
	}
	return finding{name, err == nil, detail}
}

func doctorCommand(f *flags) *cobra.Command {
	command := &cobra.Command{Use: "doctor", Short: "Check the settings, the models, the sandbox, workers, MCP servers, plugins and the store", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		findings, unusable := examine(command.Context(), f)
		if err := printFindings(findings, *asJSON); err != nil {
			return err
		}
		switch {
		case unusable != nil:
			return usagef("the settings need a fix before the rest can be checked")
		case slices.ContainsFunc(findings, func(f finding) bool { return !f.OK }):
			return errors.New("some checks failed")
		}
		return nil
	}
	return command
}

// examine returns an error too when no client can be made.
func examine(ctx context.Context, f *flags) ([]finding, error) {
	findings := []finding{{"version", true, zettcode.Version()}}
	client, err := f.open()
	if err != nil {
		return append(findings, found("settings", "", err)), err
	}
	defer client.Close()
	settings := client.Config()
	findings = append(findings, finding{"settings", true, describeSettings(settings)})
	// The client is open, so its checks give findings and no errors.
	checks, _ := client.CheckModels(ctx)
	for _, check := range checks {
		findings = append(findings, finding{"model " + check.Model, check.OK, check.Detail})
	}
	// Having no sandbox is no fault: the level safe then asks.
	sandbox, _ := client.Sandbox()
	findings = append(findings, finding{"sandbox", true, sandbox.Why})
	workers, _ := client.CheckWorkers(ctx)
	for _, check := range workers {
		findings = append(findings, finding{"worker " + check.Worker, check.OK, check.Detail})
	}
	findings = append(findings, examineExtensions(ctx, client)...)
	damage := f.withArchive(func(archive *zettcode.Archive) error { return archive.Check(ctx) })
	return append(findings, found("store", settings.Store, damage)), nil
}

func examineExtensions(ctx context.Context, client *zettcode.Client) (findings []finding) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	report, _ := client.Plugins(ctx)
	findings = append(findings, finding{"plugins", true, plain.List(report.Loaded)})
	for _, failure := range report.Failures {
		findings = append(findings, finding{"plugin", false, failure})
	}
	untrusted, _ := client.Untrusted(ctx)
	for _, item := range untrusted {
		findings = append(findings, finding{item.Kind + " " + item.Name, true, "not started until you trust it, with /trust or --trust"})
	}
	servers, _ := client.CheckServers(ctx)
	for _, server := range servers {
		if server.State == mcp.Connected {
			findings = append(findings, finding{"MCP server " + server.Name, true, plain.Count(server.Tools, "tool")})
		} else {
			findings = append(findings, finding{"MCP server " + server.Name, false, fmt.Sprintf("%s: %s", server.State, server.Detail)})
		}
	}
	return findings
}

func describeSettings(settings config.Config) string {
	return fmt.Sprintf("%s, %s", settings.Path, plain.Count(len(settings.Models), "model"))
}

func printFindings(findings []finding, asJSON bool) error {
	if asJSON {
		return printJSON(findings)
	}
	rows := make([][]string, len(findings))
	for i, f := range findings {
		mark := "✗ "
		if f.OK {
			mark = "✓ "
		}
		rows[i] = []string{mark + cell(f.Name), plain.Visible(plain.Line(f.Detail, 2000))}
	}
	return printTable(rows)
}
