package checkpoint

import (
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"
	"time"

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

func (k *Manager) turn(id turnID) *turnState {
	if t := k.turns[id.Session]; t == nil || t.number != id.Turn {
		k.turns[id.Session] = &turnState{number: id.Turn, started: time.Now().UnixNano()}
	}
	return k.turns[id.Session]
}

// batch is a tool batch that is not fully recorded yet.
type batch struct {
	turnID
	Commands bool `json:"commands,omitzero"`
	// Named is the file tools' targets, as they were at From.
	Named []target `json:"named,omitzero"`
	// From is when the batch was last looked at. Like all times here, it is in Unix nanoseconds.
	From int64 `json:"from"`
	// Since is when the first batch of its turn began.
	Since int64 `json:"since"`
	ended atomic.Int64
}

type target struct {
	Path  path           `json:"path"`
	State snapshot.State `json:"state,omitzero"`
}

func (b *batch) end() bool      { return b.ended.CompareAndSwap(0, time.Now().UnixNano()) }
func (b *batch) hasEnded() bool { return b.ended.Load() != 0 }

// Begin is called before a tool batch of the prompt turn, and end after it. End returns at once.
//
// End is never nil: after an error the batch may run, and is covered as far as possible.
func (k *Manager) Begin(ctx context.Context, session string, turn int, scope Scope) (end func(), err error) {
	_, _ = gitrepo.Program() // Its error comes back when git is needed.
	h, err := k.home()
	if err != nil {
		return func() {}, err
	}
	var (
		note      string
		uncovered error
	)
	if scope.Commands {
		note, uncovered = k.awaitFirst(ctx, h)
	}
	if _, err := k.enter(ctx); err != nil {
		return func() {}, err
	}
	defer k.leave()
	if err := k.sit(ctx, h); err != nil {
		return func() {}, errors.Join(k.report(), err)
	}
	b := &batch{turnID: turnID{session, turn}}
	err = k.open(ctx, h, b, scope.Commands && note == "", scope.Paths)
	if scope.Commands && !b.Commands && note == "" {
		note = noteFailed
	}
	// The same limit is told once in a turn.
	if k.note(h, b.turnID, note) {
		err = errors.Join(uncovered, err)
	}
	return func() {
		if b.end() {
			k.spawn(k.recordEnded)
		}
	}, errors.Join(k.report(), err)
}

func (k *Manager) open(ctx context.Context, h *home, b *batch, commands bool, paths []string) (err error) {
	// Nobody edits by hand in the instant between two steps of a turn, so the last scan will do.
	const instant = 10 * time.Millisecond
	current := k.latest == b.turnID && time.Since(k.scanned) < instant
	if k.latest != b.turnID {
		k.latest, err = b.turnID, k.recoverCutOff(ctx, h)
	}
	b.Since, b.From = k.turn(b.turnID).started, time.Now().UnixNano()
	failure := k.advance(ctx, h, commands && !current)
	b.Commands = commands && failure == nil && k.tree != nil
	err = errors.Join(err, failure, b.name(h, paths))
	k.batches = append(k.batches, b)
	if k.seat == nil {
		return err
	}
	return errors.Join(err, k.seat.announce(k.batches))
}

// name stores the file tools' targets, and notes the directories that they would make.
func (b *batch) name(h *home, paths []string) (err error) {
	for _, name := range paths {
		name, failure := safefile.Resolve(name)
		if failure != nil {
			continue // the tool fails in the same way
		}
		state, failure := h.take(name, snapshot.State{})
		if err = errors.Join(err, failure); failure != nil {
			continue
		}
		b.Named = append(b.Named, target{path(name), state})
		for dir := filepath.Dir(name); !state.Exists() && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if state, _ = h.source.Look(dir); !state.Exists() {
				b.Named = append(b.Named, target{Path: path(dir)})
			}
		}
	}
	return err
}

// note writes a note to the journal, and reports whether it is new in this turn.
func (k *Manager) note(h *home, id turnID, note string) bool {
	if note == "" || k.turn(id).note == note {
		return false
	}
	k.turn(id).note = note
	_ = h.append(record{turnID: id, Note: note})
	return true
}
