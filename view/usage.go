package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

func (r *reports) showUsage() {
	current := r.chat.session.ID()
	showReport(r.ui, "Usage", r.chat.session.UsageLedger, func(ledger messages.Ledger, width int) []text.Line {
		var lines []text.Line
		if at := slices.IndexFunc(ledger.Sessions, func(row messages.LedgerRow) bool { return row.Key == current }); at >= 0 {
			lines = append(sessionUsageReport(ledger.Sessions[at], width), nil)
		}
		return append(lines, ledgerReport(ledger, width)...)
	})
}

func sessionUsageReport(session messages.LedgerRow, width int) []text.Line {
	total := session.Usage
	figures := func(tokens int, cost float64) string {
		if total.Cost == 0 {
			return fmt.Sprintf("%6s", plain.Tokens(tokens))
		}
		return fmt.Sprintf("%6s %8s", plain.Tokens(tokens), plain.Money(cost))
	}
	var rows []chartRow
	for _, s := range session.Spending.Shares {
		rows = append(rows, chartRow{s.Label(), figures(s.Tokens, s.Cost), s.Of(total), theme.Secondary})
	}
	heading := fmt.Sprintf("%.0f%% cached  %s", 100*share(total.CacheReadTokens, total.InputTokens), figures(total.TotalTokens(), total.Cost))
	lines := append([]text.Line{text.Spread(text.Strong.Line("This session"), text.Plain.Line(heading), width)}, chart(rows, width)...)
	if misses := session.Spending.CacheMisses; len(misses) > 0 {
		lines = append(lines, nil, text.Strong.Line("Cache misses"))
		for _, miss := range misses {
			when := text.Line{text.Muted.Span(miss.Time.Format("Jan 2 15:04  ")), text.Plain.Span(miss.Reason())}
			lines = append(lines, text.Spread(when, text.Muted.Line(figures(miss.Tokens, miss.Cost)), width))
		}
	}
	return lines
}

func ledgerReport(ledger messages.Ledger, width int) []text.Line {
	const rowsPerSection = 7
	figures := func(u messages.Usage) string {
		s := fmt.Sprintf("%7s %7s", "↑"+plain.Tokens(u.InputTokens), "↓"+plain.Tokens(u.OutputTokens))
		if ledger.Total.Cost > 0 {
			s += fmt.Sprintf(" %8s", plain.Money(u.Cost))
		}
		return s
	}
	var rows []chartRow
	for i, section := range []struct {
		title string
		rows  []messages.LedgerRow
	}{{"Latest days", ledger.Days}, {"Models", ledger.Models}, {"Largest sessions", ledger.Sessions}} {
		shown, largest := section.rows[:min(len(section.rows), rowsPerSection)], 0
		for _, row := range shown {
			largest = max(largest, row.Usage.TotalTokens())
		}
		if len(shown) > 0 {
			rows = append(rows, chartRow{}, chartRow{label: section.title})
		}
		for _, row := range shown {
			rows = append(rows, chartRow{cmp.Or(row.Title, row.Key), figures(row.Usage), share(row.Usage.TotalTokens(), largest), chartColours[i]})
		}
	}
	total := text.Spread(text.Strong.Line("This workspace"), text.Plain.Line(figures(ledger.Total)), width)
	return append([]text.Line{total}, chart(rows, width)...)
}
