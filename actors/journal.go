package actors

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/filelock"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/messages"
)

// journal is what the store holds of a session.
type journal struct {
	file *sessionFile
	info messages.SessionInfo
	// recent is the messages from the first that the last summary kept. Older ones stay on disk.
	recent []*messages.Message
	usage  messages.Usage
}

// sessionFile is the right to write one session. It outlives a crash of the session.
type sessionFile struct {
	store *store.Store
	id    string
	// writes counts the one write that may be in flight.
	writes sync.WaitGroup
	lock   *filelock.Lock
}

func newJournal(s *store.Store, info messages.SessionInfo) *journal {
	return &journal{file: &sessionFile{store: s, id: info.ID}, info: info}
}

func openJournal(ctx context.Context, s *store.Store, id, workspace string) (*journal, error) {
	file := &sessionFile{store: s, id: id}
	if err := file.acquire(); err != nil {
		return nil, err
	}
	j, err := file.load(ctx, workspace)
	if err != nil {
		file.release()
	}
	return j, err
}

func (f *sessionFile) acquire() (err error) {
	if f.lock == nil {
		f.lock, err = f.store.Lock(f.id)
	}
	return err
}

func (f *sessionFile) release() {
	f.writes.Wait()
	if f.lock != nil {
		f.lock.Release()
		f.lock = nil
	}
}

// load reads the session, which now belongs to this workspace.
func (f *sessionFile) load(ctx context.Context, workspace string) (j *journal, err error) {
	f.writes.Wait()
	j = &journal{file: f}
	if j.info, err = f.store.Find(ctx, f.id); err != nil {
		return nil, err
	}
	j.info.Workspace = workspace
	if j.recent, err = f.store.Recent(ctx, j.info); err != nil {
		return nil, err
	}
	j.usage, err = f.store.Usage(ctx, f.id)
	return j, err
}

// reload is load for a session that may never have been stored.
func (f *sessionFile) reload(ctx context.Context, first messages.SessionInfo) (*journal, error) {
	j, err := f.load(ctx, first.Workspace)
	if errors.Is(err, store.ErrNotFound) && first.LastSeq == 0 {
		return &journal{file: f, info: first}, nil
	}
	return j, err
}

func (f *sessionFile) write(change store.Change) error {
	defer f.writes.Done()
	if err := f.acquire(); err != nil {
		return err
	}
	// A write is short, and what has happened should be stored even as the session closes.
	return f.store.Save(context.Background(), change)
}

// stage returns the change that adds messages.
func (j *journal) stage(added []*messages.Message, model string, usage messages.Usage) store.Change {
	info := j.info
	info.Updated = time.Now()
	for _, message := range added {
		if message.IsRequest() && (info.Opening == "" || info.Messages == 0) {
			info.Opening = plain.Line(message.Said(), 120)
		}
		message.Time, info.LastSeq, info.Messages = info.Updated, message.Seq, info.Messages+1
	}
	return store.Change{Session: info, Messages: added, Model: model, Usage: usage}
}

// commit notes a change that has been written.
func (j *journal) commit(change store.Change) {
	j.info, j.usage = change.Session, j.usage.Add(change.Usage)
	for _, message := range change.Messages {
		j.recent = append(j.recent, message)
		if message.Kind == messages.KindSummary {
			from := slices.IndexFunc(j.recent, func(kept *messages.Message) bool { return kept.Seq >= message.Compaction.KeepFrom })
			j.recent = slices.Clone(j.recent[from:])
		}
	}
}

// history returns all messages. It reads only a copy of a journal.
func (j journal) history(ctx context.Context) ([]*messages.Message, error) {
	if len(j.recent) == 0 {
		return nil, nil
	}
	older, err := j.file.store.Messages(ctx, j.info.ID, 1, j.recent[0].Seq)
	return append(older, j.recent...), err
}
