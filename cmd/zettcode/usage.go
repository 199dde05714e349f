package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

func usageCommand(f *flags) *cobra.Command {
	command := &cobra.Command{Use: "usage", Short: "Show tokens and cost by model, day and session", Args: cobra.NoArgs}
	all, asJSON := command.Flags().Bool("all", false, "include other workspaces"), jsonFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return f.withArchive(func(archive *zettcode.Archive) error {
			ledger, err := archive.UsageLedger(command.Context(), *all)
			switch {
			case err != nil:
				return err
			case *asJSON:
				return printJSON(ledger)
			case ledger.Total.TotalTokens() == 0:
				notef("Nothing has been spent here yet.")
				return nil
			}
			return printTable(ledgerRows(ledger))
		})
	}
	return command
}

func ledgerRows(ledger messages.Ledger) [][]string {
	const maxRows, barWidth = 14, 20
	figures := func(name, bar string, u messages.Usage) []string {
		cost := ""
		if u.Cost > 0 {
			cost = fmt.Sprintf("%.4f", u.Cost)
		}
		return []string{name, bar, plain.Tokens(u.InputTokens), plain.Tokens(u.CacheReadTokens), plain.Tokens(u.OutputTokens), cost}
	}
	rows := [][]string{{"", "", "input", "cached", "output", ""}, figures("Total", "", ledger.Total)}
	if ledger.Total.Cost > 0 {
		rows[0][5] = "cost"
	}
	for _, group := range []struct {
		heading string
		rows    []messages.LedgerRow
	}{{"By model", ledger.Models}, {"By day", ledger.Days}, {"By session", ledger.Sessions}} {
		rows = append(rows, []string{""}, []string{group.heading})
		shown, largest := group.rows[:min(len(group.rows), maxRows)], 0
		for _, row := range shown {
			largest = max(largest, row.Usage.TotalTokens())
		}
		for _, row := range shown {
			name := row.Key
			if row.Title != "" {
				name = plain.Head(row.Key, 8) + " " + plain.Line(row.Title, 24)
			}
			rows = append(rows, figures("  "+cell(name), plain.Bar(float64(row.Usage.TotalTokens())/float64(largest), barWidth), row.Usage))
		}
		if more := len(group.rows) - len(shown); more > 0 {
			rows = append(rows, []string{fmt.Sprintf("  and %d more, which --json lists", more)})
		}
	}
	return rows
}
