package checkpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/zettcode/zettcode/internal/chans"
	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/snapshot"
)

// Scope is what a tool batch can change.
type Scope struct {
	// Commands is set for a shell command or an unknown tool, which can change anything.
	Commands bool
	// Paths are the file tools' absolute targets. They are covered wherever they lie.
	Paths []string
	// Until is set for a command that has become a job. Once it is closed the batch counts as ended, though the job may go on.
	Until <-chan struct{}
}

type turnID struct {
	Session string `json:"session"`
	Turn    int    `json:"turn"`
}

type turnState struct {
	number  int
	started int64
	// note is the last one that went to the journal.
	note string
}

func (m *Manager) turn(id turnID) *turnState {
	if t := m.turns[id.Session]; t == nil || t.number != id.Turn {
		m.turns[id.Session] = &turnState{number: id.Turn, started: time.Now().UnixNano()}
	}
	return m.turns[id.Session]
}

// batch is a tool batch that is not fully recorded yet.
type batch struct {
	turnID
	Commands bool `json:"commands,omitzero"`
	// Repo is the repository that commands are compared with.
	Repo gitrepo.Repo `json:"repo,omitzero"`
	// Targets are the file tools' targets, as they were at From.
	Targets []target `json:"named,omitzero"`
	// From is the start of the time that is not recorded yet. Like all times here, it is in Unix nanoseconds.
	From int64 `json:"from"`
	// Since is when the first batch of its turn began.
	Since int64 `json:"since"`
	ended atomic.Int64
	until <-chan struct{}
}

type target struct {
	Path  path            `json:"path"`
	State snapshot.State  `json:"state,omitzero"`
	Owner *snapshot.Owner `json:"owner,omitzero"`
}

func (b *batch) end() bool { return b.ended.CompareAndSwap(0, time.Now().UnixNano()) }

func (b *batch) hasEnded() bool {
	if chans.IsClosed(b.until) {
		b.end()
	}
	return b.ended.Load() != 0
}

// Begin opens a batch of tool calls in a session's turn. Call end after the tools; it does not block.
//
// End is never nil: after an error the tools may still run, and are covered as far as possible.
func (m *Manager) Begin(ctx context.Context, session string, turn int, scope Scope) (end func(), err error) {
	_, _ = gitrepo.Program() // Its error comes back when git is needed.
	w, err := m.workspace()
	if err != nil {
		return func() {}, err
	}
	var (
		note      string
		uncovered error
	)
	if scope.Commands {
		note, uncovered = m.awaitBaseline(ctx, w, scope)
	}
	_ = os.MkdirAll(string(w.shared()), 0o700) // for the lock; the lease reports a failure
	if _, err := m.lock(ctx); err != nil {
		return func() {}, err
	}
	defer m.unlock()
	if err := m.ensureLease(ctx, w); err != nil {
		return func() {}, errors.Join(m.takeError(), err)
	}
	b := &batch{turnID: turnID{session, turn}, until: scope.Until}
	err = m.open(ctx, w, b, scope.Commands && note == "", scope.Paths)
	if scope.Commands && !b.Commands && note == "" {
		note = noteFailed
	}
	if scope.Until != nil && note == "" {
		note = noteJob
	}
	// The user is told of the same limit only once in a turn.
	if m.note(w, b.turnID, note) {
		err = errors.Join(uncovered, err)
	}
	return func() {
		if b.end() {
			m.spawn(m.lockAndRecord)
		}
	}, errors.Join(m.takeError(), err)
}

// open records what earlier batches have changed so far, saves the state that b starts from, and adds b to the open batches.
func (m *Manager) open(ctx context.Context, w *workspace, b *batch, commands bool, paths []string) (err error) {
	if m.latest != b.turnID {
		m.latest, err = b.turnID, m.recoverInterrupted(ctx, w)
	}
	b.Since, b.From = m.turn(b.turnID).started, time.Now().UnixNano()
	failure := m.recordChanges(ctx, w, commands)
	b.Commands = commands && failure == nil && m.scanner != nil
	if b.Commands {
		b.Repo = m.scanner.Repo
	}
	err = errors.Join(err, failure, b.saveTargets(w, paths))
	m.noteEdited(w, b.Targets)
	m.batches = append(m.batches, b)
	if m.lease == nil {
		return err
	}
	return errors.Join(err, m.lease.saveBatches(m.batches))
}

// saveTargets stores the file tools' targets, and notes the directories that they would make.
func (b *batch) saveTargets(w *workspace, paths []string) (err error) {
	for _, name := range paths {
		name, failure := safefile.Resolve(name)
		if failure != nil {
			continue // the tool fails in the same way
		}
		state, failure := w.saveFile(name, snapshot.State{})
		err = errors.Join(err, failure)
		if failure != nil {
			continue
		}
		b.Targets = append(b.Targets, target{path(name), state, snapshot.OwnerOf(name)})
		for dir := filepath.Dir(name); !state.Exists() && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			state, _ = w.source.Look(dir)
			if !state.Exists() {
				b.Targets = append(b.Targets, target{Path: path(dir)})
			}
		}
	}
	return err
}

// note writes a note to the journal, and reports whether it is new in this turn.
func (m *Manager) note(w *workspace, id turnID, note string) bool {
	if note == "" || m.turn(id).note == note {
		return false
	}
	m.turn(id).note = note
	_ = w.append(record{turnID: id, Note: note})
	return true
}
