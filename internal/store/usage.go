package store

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/zettcode/zettcode/messages"
)

// Charge is what a model has used, and on what.
type Charge struct {
	Model    string
	Usage    messages.Usage
	Spending messages.Spending
}

func addCharge(ctx context.Context, tx preparedTx, session int64, change Change) error {
	u := change.Charge.Usage
	if u.TotalTokens() == 0 || change.Session.Parent != "" {
		return nil
	}
	_, err := tx.stmt(ctx, upsertUsage).ExecContext(ctx,
		change.Session.ID, change.Charge.Model, time.Now().Format(time.DateOnly), change.Session.Workspace,
		u.InputTokens, u.CacheReadTokens, u.CacheWriteTokens, u.OutputTokens, u.Cost, int64(u.Duration))
	if err != nil {
		return err
	}
	return addSpending(ctx, tx, session, change.Charge.Spending)
}

// Usage returns what one session has spent.
func (s *Store) Usage(ctx context.Context, id string) (messages.Usage, error) {
	ledger, err := s.ledger(ctx, UsageFilter{Session: id})
	return ledger.Total, err
}

// UsageFilter picks one session, or else one workspace, or else all.
type UsageFilter struct {
	Session, Workspace string
	// SpendingOf, if it is set, is the only session whose row gets its Spending.
	SpendingOf string
}

func (f UsageFilter) condition() (condition, argument string) {
	if f.Session != "" {
		return "u.session = ?", f.Session
	}
	return "? IN ('', u.workspace)", f.Workspace
}

// Ledger returns what was spent, and on what.
func (s *Store) Ledger(ctx context.Context, filter UsageFilter) (messages.Ledger, error) {
	ledger, err := s.ledger(ctx, filter)
	if err != nil {
		return ledger, err
	}
	rows := ledger.Sessions
	if id := filter.SpendingOf; id != "" {
		at := slices.IndexFunc(rows, func(row messages.LedgerRow) bool { return row.Key == id })
		rows, filter = rows[max(at, 0):at+1], UsageFilter{Session: id}
	}
	return ledger, s.loadSpending(ctx, rows, filter)
}

func (s *Store) ledger(ctx context.Context, filter UsageFilter) (ledger messages.Ledger, err error) {
	condition, argument := filter.condition()
	sessions, models, days := sums{}, sums{}, sums{}
	err = s.each(ctx, func(rows *sql.Rows) error {
		var session, title, model, day string
		var u messages.Usage
		err := rows.Scan(&session, &title, &model, &day, &u.InputTokens, &u.CacheReadTokens, &u.CacheWriteTokens, &u.OutputTokens, &u.Cost, &u.Duration)
		sessions.add(session, title, u)
		models.add(model, "", u)
		days.add(day, "", u)
		ledger.Total = ledger.Total.Add(u)
		return err
	}, `SELECT u.session, coalesce(nullif(s.title, ''), s.opening, '(deleted)'), model, day, input, cache_read, cache_write, output, cost, duration
		FROM usage u LEFT JOIN sessions s ON s.id = u.session WHERE `+condition, argument)
	largestFirst := func(a, b messages.LedgerRow) int {
		return cmp.Or(cmp.Compare(b.Usage.TotalTokens(), a.Usage.TotalTokens()), cmp.Compare(a.Key, b.Key))
	}
	ledger.Sessions, ledger.Models = sessions.sorted(largestFirst), models.sorted(largestFirst)
	ledger.Days = days.sorted(func(a, b messages.LedgerRow) int { return cmp.Compare(b.Key, a.Key) })
	return ledger, err
}

type sums map[string]messages.LedgerRow

func (s sums) add(key, title string, usage messages.Usage) {
	s[key] = messages.LedgerRow{Key: key, Title: title, Usage: s[key].Usage.Add(usage)}
}

func (s sums) sorted(order func(a, b messages.LedgerRow) int) []messages.LedgerRow {
	rows := slices.AppendSeq([]messages.LedgerRow{}, maps.Values(s)) // JSON gets a list, also if it is empty.
	slices.SortFunc(rows, order)
	return rows
}
