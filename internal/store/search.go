package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// index makes what the user and the model said searchable. Tool output would drown it.
func index(ctx context.Context, tx preparedTx, key int64, message *messages.Message) error {
	text := message.Said()
	if text == "" || !message.IsRequest() && message.Role != messages.RoleAssistant {
		return nil
	}
	_, err := tx.stmt(ctx, insertWords).ExecContext(ctx, key, splitUnspaced(text))
	return err
}

// splitUnspaced makes a word of each character in scripts that have no spaces. A phrase query then finds words of any length.
func splitUnspaced(text string) string {
	var b strings.Builder
	copied := 0
	for i, r := range text {
		if plain.Unspaced(r) {
			b.WriteString(text[copied:i] + " " + string(r) + " ")
			copied = i + utf8.RuneLen(r)
		}
	}
	return b.String() + text[copied:]
}

// search finds sessions by title, and then by their latest messages.
func (s *Store) search(ctx context.Context, filter Filter) ([]messages.SessionInfo, error) {
	words := strings.Fields(strings.ReplaceAll(filter.Query, "\x00", " "))
	const mostWords = 64
	if len(words) > mostWords {
		return nil, fmt.Errorf("the search has %d words, and the limit is %d. Give a few telling ones", len(words), mostWords)
	}
	if len(words) == 0 {
		return nil, nil
	}
	var conditions, phrases []string
	var arguments []any
	for _, word := range words {
		conditions, arguments = append(conditions, "instr(folded, ?)"), append(arguments, strings.ToLower(word))
		phrases = append(phrases, `"`+strings.ReplaceAll(splitUnspaced(word), `"`, `""`)+`"*`)
	}
	hits, err := s.hits(ctx, filter, strings.Join(phrases, " "))
	if err != nil {
		return nil, err
	}
	keys, _ := json.Marshal(slices.Collect(maps.Keys(hits)))
	byTitle := strings.Join(conditions, " AND ")
	found, err := s.sessions(ctx, filter, "parent = '' AND ("+byTitle+" OR id IN (SELECT value FROM json_each(?)))", append(arguments, string(keys))...)
	if err != nil {
		return nil, err
	}
	return found, s.addMatches(ctx, found, hits, words[0])
}

// hits returns, by session id, the key of the latest message that matches.
func (s *Store) hits(ctx context.Context, filter Filter, phrases string) (map[string]int64, error) {
	hits := map[string]int64{}
	var id string
	var key int64
	return hits, s.each(ctx, func(rows *sql.Rows) error {
		if filter.Limit > 0 && len(hits) >= filter.Limit {
			return errStop
		}
		err := rows.Scan(&id, &key)
		hits[id] = max(hits[id], key)
		return err
	}, `SELECT id, m.key FROM search CROSS JOIN messages m ON m.key = search.rowid CROSS JOIN sessions s ON s.key = m.session
		WHERE search MATCH ? AND parent = '' AND NOT rewound AND `+filterCondition+` ORDER BY search.rowid DESC`,
		append([]any{phrases}, filter.arguments()...)...)
}

// addMatches gives the first hits the text around a word. Nobody reads further than that.
func (s *Store) addMatches(ctx context.Context, found []messages.SessionInfo, hits map[string]int64, word string) error {
	const most = 200
	pattern := regexp.MustCompile("(?i)" + regexp.QuoteMeta(strings.ToValidUTF8(plain.Head(word, 100), "")))
	for i := range found[:min(len(found), most)] {
		err := s.each(ctx, func(rows *sql.Rows) error {
			message, err := scanMessage(rows)
			if err != nil {
				return err
			}
			text := message.Said()
			if at := pattern.FindStringIndex(text); at != nil && at[0] > 30 {
				text = "…" + plain.Tail(text[:at[0]], 30) + text[at[0]:]
			}
			found[i].Match = plain.Line(text, 120)
			return nil
		}, "SELECT body FROM messages WHERE key = ?", hits[found[i].ID])
		if err != nil {
			return err
		}
	}
	return nil
}
