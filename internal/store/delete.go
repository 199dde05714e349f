package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/internal/filelock"
	"github.com/zettcode/zettcode/messages"
)

// Typed returns what the user wrote in a session and to its subagents, also in turns that were rewound.
func (s *Store) Typed(ctx context.Context, id string) (typed []string, err error) {
	err = s.each(ctx, func(rows *sql.Rows) error {
		switch message, _ := scanMessage(rows); {
		case message == nil: // A damaged session can still be deleted.
		case message.Kind == messages.KindShell:
			typed = append(typed, gjson.GetBytes(message.Result.Command.Arguments, "command").Str)
		case message.IsRequest():
			typed = append(typed, message.Said())
		}
		return nil
	}, "SELECT CAST(body AS BLOB) FROM messages WHERE session IN (SELECT key FROM sessions WHERE ?1 IN (id, parent))", id)
	return typed, err
}

// Delete removes a session's content and that of its subagents, and leaves no copy of it in the store's files.
// Its usage stays in the ledger, since it was spent.
func (s *Store) Delete(ctx context.Context, id string) error {
	return s.read(ctx, func(db *sql.DB) error {
		s.writing.Lock()
		defer s.writing.Unlock()
		lock, err := filelock.Wait(ctx, s.rebuildLock())
		if err != nil {
			return err
		}
		defer lock.Release()
		err = transact(ctx, db, func(tx *sql.Tx) error {
			// The index only marks rows as deleted, and keeps their words until it is merged.
			_, err := tx.ExecContext(ctx, `
				DELETE FROM search WHERE rowid IN (SELECT m.key FROM messages m JOIN sessions s ON s.key = m.session WHERE ?1 IN (s.id, s.parent));
				DELETE FROM sessions WHERE ?1 IN (id, parent);
				INSERT INTO search (search) VALUES ('optimize')`, id)
			return err
		})
		if err != nil {
			return err
		}
		if err := scrub(ctx, db); err != nil {
			return fmt.Errorf("the session is deleted, but its text stays in unused parts of the store until the next delete: %w", err)
		}
		return nil
	})
}

// scrub rebuilds the file and empties the write-ahead log. SQLite's secure_delete would not do: earlier
// writes leave copies of rows in free pages, and in the gaps of pages that are in use.
func scrub(ctx context.Context, db *sql.DB) error {
	if _, err := db.ExecContext(ctx, "VACUUM"); err != nil {
		return err
	}
	// A checkpoint waits for readers by itself, but not for another process's checkpoint.
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		var busy, frames, copied int
		if err := db.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &copied); err != nil || busy == 0 {
			return err
		}
	}
	return errors.New("another program keeps reading it")
}
