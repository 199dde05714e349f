package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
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
	damage := f.withArchive(func(archive *zettcode.Archive) error { return archive.Check(ctx) })
	var storePath string
	// A missing key or a damaged store is a finding, and must not keep the rest from being checked.
	client, err := f.open(zettcode.Configure(func(c *config.Config) {
		for i, model := range c.Models {
			if _, err := model.Resolve(); err != nil && model.Token == "" {
				c.Models[i].Token = standInKey
			}
		}
		storePath = c.Store
		if damage != nil {
			c.Store = filepath.Join(c.Store, "unused")
		}
	}))
	if err != nil {
		return append(findings, found("settings", "", err)), err
	}
	defer client.Close()
	settings := client.Config()
	findings = append(findings, finding{"settings", true, describeSettings(settings)})
	findings = append(findings, examineModels(ctx, settings.Models)...)
	// The client is open, so its checks give findings and no errors.
	// Having no sandbox is no fault: the level safe then asks.
	sandbox, _ := client.Sandbox()
	findings = append(findings, finding{"sandbox", true, sandbox.Why})
	workers, _ := client.CheckWorkers(ctx)
	for _, check := range workers {
		findings = append(findings, finding{"worker " + check.Worker, check.OK, check.Detail})
	}
	findings = append(findings, examineExtensions(ctx, client)...)
	return append(findings, found("store", storePath, damage)), nil
}

// standInKey lets a client open for a model whose key is missing. It is never sent.
const standInKey = "missing"

func examineModels(ctx context.Context, models []config.Model) []finding {
	findings := make([]finding, len(models))
	var all sync.WaitGroup
	for i, model := range models {
		if model.Token == standInKey {
			model.Token = ""
		}
		all.Go(func() {
			check := zettcode.CheckModel(ctx, model)
			findings[i] = finding{"model " + check.Model, check.OK, check.Detail}
		})
	}
	all.Wait()
	return findings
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
