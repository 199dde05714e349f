package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/filelock"
)

func TestDeleteLeavesNoWordWhileTheStoreIsOpenElsewhere(t *testing.T) {
	dir := t.TempDir()
	s, elsewhere := open(t, dir), open(t, dir)
	gone, kept := NewSession("/w"), NewSession("/w")
	for i := range 200 {
		gone.Title = fmt.Sprint("zq7word ", strings.Repeat("t", i))
		gone = save(t, s, gone, fmt.Sprintf("zq7word %dzq7word %s", i, strings.Repeat("filler ", i*7%900)))
		// The index merges by itself when a large share of it is deleted.
		kept = save(t, elsewhere, kept, slices.Repeat([]string{fmt.Sprint("staying ", i)}, 15)...)
	}
	if err := s.Delete(t.Context(), gone.ID); err != nil {
		t.Fatal(err)
	}
	save(t, elsewhere, kept, "later")
	if found, err := elsewhere.List(t.Context(), Filter{Query: "staying 199"}); len(found) != 1 || elsewhere.Check(t.Context()) != nil {
		t.Errorf("the other session: %v, %v", found, err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "sessions.db*"))
	for _, path := range files {
		if data, err := os.ReadFile(path); err != nil || bytes.Contains(data, []byte("q7word")) {
			t.Errorf("%s holds the word: %v", path, err)
		}
	}
}

func TestAWriteOutwaitsALongDeleteElsewhere(t *testing.T) {
	dir := t.TempDir()
	s, deleting := open(t, dir), open(t, dir)
	info := save(t, s, NewSession("/w"), "hello")
	s.db.SetMaxOpenConns(1)
	_, impatient := s.db.ExecContext(t.Context(), "PRAGMA busy_timeout = 0")
	lock, err := filelock.Try(deleting.rebuildLock())
	if err = errors.Join(err, impatient); err != nil {
		t.Fatal(err)
	}
	waiting, saved := &waitingContext{t.Context(), make(chan struct{}, 1)}, make(chan error, 1)
	err = deleting.write(t.Context(), func(*sql.Tx) (err error) {
		go func() { saved <- s.Save(waiting, Change{Session: info}) }()
		// It is asked for its end far more often while it polls the lock than by one transaction.
		for range 30 {
			select {
			case <-waiting.asked:
			case err := <-saved:
				return fmt.Errorf("the write did not wait: %w", err)
			}
		}
		return nil
	})
	lock.Release()
	if err != nil || <-saved != nil {
		t.Fatal("the write failed: ", err)
	}
}

type waitingContext struct {
	context.Context
	asked chan struct{}
}

func (c *waitingContext) Done() <-chan struct{} {
	select {
	case c.asked <- struct{}{}:
	default:
	}
	return c.Context.Done()
}

// BenchmarkDelete has a store of about 130 MB.
func BenchmarkDelete(b *testing.B) {
	s := open(b, b.TempDir())
	for session := range 100 {
		texts := make([]string, 250)
		for i := range texts {
			texts[i] = strings.Repeat(fmt.Sprintf("word%d and word%d ", session, i), 220)
		}
		save(b, s, NewSession("/w"), texts...)
	}
	for b.Loop() {
		if err := s.Delete(b.Context(), save(b, s, NewSession("/w"), "hello").ID); err != nil {
			b.Fatal(err)
		}
	}
	if info, err := os.Stat(s.Path()); err == nil {
		b.ReportMetric(float64(info.Size())/1e6, "MB")
	}
}
