package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/zettcode/zettcode/messages"
)

// Rewind is a rewind that can still be undone, since nothing has been said after it.
type Rewind struct {
	key int64
	// Files says whether files were put back, and Hidden how many messages left the conversation.
	Files  bool
	Hidden int
}

// Rewind notes a rewind, and hides the messages whose Seq is at least from. Nothing is deleted.
func (s *Store) Rewind(ctx context.Context, session messages.SessionInfo, from int, files bool) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		var key, owner int64
		err := tx.QueryRowContext(ctx, "INSERT INTO rewinds SELECT NULL, key, messages, ?, 0 FROM sessions WHERE id = ? RETURNING key, session",
			files, session.ID).Scan(&key, &owner)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `
			UPDATE messages SET rewound = ?1 WHERE session = ?2 AND seq >= ?3 AND NOT rewound;
			UPDATE rewinds SET hidden = changes() WHERE key = ?1`, key, owner, from)
		return err
	})
}

// LastRewind returns the rewind that a redo would undo, or nil.
func (s *Store) LastRewind(ctx context.Context, session messages.SessionInfo) (last *Rewind, err error) {
	err = s.read(ctx, func(db *sql.DB) error {
		var r Rewind
		err := db.QueryRowContext(ctx, `
			SELECT r.key, files, hidden FROM rewinds r JOIN sessions s ON s.key = r.session
			WHERE s.id = ? AND last_seq = s.messages ORDER BY r.key DESC LIMIT 1`, session.ID).Scan(&r.key, &r.Files, &r.Hidden)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		last = &r
		return err
	})
	return last, err
}

// Redo brings back the messages that a rewind hid.
func (s *Store) Redo(ctx context.Context, rewind *Rewind) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `
			UPDATE messages SET rewound = 0 WHERE session = (SELECT session FROM rewinds WHERE key = ?1) AND rewound = ?1;
			DELETE FROM rewinds WHERE key = ?1`, rewind.key)
		return err
	})
}
