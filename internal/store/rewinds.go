package store

import (
	"context"
	"database/sql"
)

// Rewind is a rewind that can still be undone, since nothing has been said after it.
type Rewind struct {
	key int64
	// Files says whether files were put back, and Replans whether plan mode was switched back on.
	Files, Replans bool
	// Hidden is how many messages left the conversation.
	Hidden int
}

// Rewind notes a rewind, and hides the messages whose Seq is at least from. Nothing is deleted.
func (s *Store) Rewind(ctx context.Context, id string, from int, r Rewind) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		var owner int64
		err := tx.QueryRowContext(ctx, "INSERT INTO rewinds SELECT NULL, key, last_seq, ?, ?, ? FROM sessions WHERE id = ? RETURNING key, session",
			r.Files, r.Replans, r.Hidden, id).Scan(&r.key, &owner)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `
			UPDATE messages SET rewound = ?1 WHERE session = ?2 AND seq >= ?3 AND NOT rewound;
			UPDATE sessions SET messages = messages - ?4, plan = plan OR ?5 WHERE key = ?2`, r.key, owner, from, r.Hidden, r.Replans)
		return err
	})
}

// LastRewind returns the rewind that a redo would undo, or nil.
func (s *Store) LastRewind(ctx context.Context, id string) (last *Rewind, err error) {
	err = s.each(ctx, func(rows *sql.Rows) error {
		last = new(Rewind)
		return rows.Scan(&last.key, &last.Files, &last.Replans, &last.Hidden)
	}, `SELECT r.key, files, replans, hidden FROM rewinds r JOIN sessions s ON s.key = r.session
		WHERE s.id = ? AND r.last_seq = s.last_seq ORDER BY r.key DESC LIMIT 1`, id)
	return last, err
}

// Redo brings back the messages that a rewind hid.
func (s *Store) Redo(ctx context.Context, rewind *Rewind) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `
			UPDATE messages SET rewound = 0 WHERE session = (SELECT session FROM rewinds WHERE key = ?1) AND rewound = ?1;
			UPDATE sessions SET messages = messages + ?2, plan = plan AND NOT ?3 WHERE key = (SELECT session FROM rewinds WHERE key = ?1);
			DELETE FROM rewinds WHERE key = ?1`, rewind.key, rewind.Hidden, rewind.Replans)
		return err
	})
}
