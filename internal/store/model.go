package store

import (
	"context"
	"database/sql"
	"strings"

	"github.com/zettcode/zettcode/messages"
)

const latestFirst = "SELECT CAST(body AS BLOB) FROM messages WHERE session = (SELECT key FROM sessions WHERE id = ?) ORDER BY seq DESC"

// LastModel returns the model that a session had at its last run, or zero if nothing says.
// Rewound messages count, since a redo brings them back.
func (s *Store) LastModel(ctx context.Context, id string) (choice messages.ModelChoice, err error) {
	err = s.each(ctx, func(rows *sql.Rows) error {
		message, err := scanMessage(rows)
		switch {
		case err != nil:
			return err
		case message.Choice != nil:
			choice = *message.Choice
		case message.Origin != "":
			choice = ParseOrigin(message.Origin)
		default:
			return nil
		}
		return errStop
	}, latestFirst, id)
	if err != nil || choice != (messages.ModelChoice{}) {
		return choice, err
	}
	// The first version gave no origin to the replies of a caller's own provider.
	err = s.each(ctx, func(rows *sql.Rows) error { return rows.Scan(&choice.Name) },
		"SELECT model FROM usage WHERE session = ? ORDER BY day DESC, input DESC LIMIT 1", id)
	return choice, err
}

// RunSettings are the [messages.Message.Deny] and the [messages.Message.Check] of a run.
type RunSettings struct {
	Deny  []string
	Check *messages.SessionCheck
}

// LastRun returns the settings of a session's last run. Rewound messages count.
func (s *Store) LastRun(ctx context.Context, id string) (last RunSettings, err error) {
	err = s.each(ctx, func(rows *sql.Rows) error {
		message, err := scanMessage(rows)
		if err != nil || message.Choice == nil && message.Origin == "" {
			return err
		}
		last = RunSettings{message.Deny, message.Check}
		return errStop
	}, latestFirst, id)
	return last, err
}

// ParseOrigin reads "API:MODEL@ENDPOINT", which is all that the first version stored. The model may hold either mark.
func ParseOrigin(origin string) messages.ModelChoice {
	_, rest, _ := strings.Cut(origin, ":")
	at := strings.LastIndex(rest, "@")
	if at < 0 {
		return messages.ModelChoice{Name: origin}
	}
	return messages.ModelChoice{Model: rest[:at], Endpoint: rest[at+1:]}
}
