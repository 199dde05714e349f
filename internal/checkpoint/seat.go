package checkpoint

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/filelock"
	"github.com/zettcode/zettcode/internal/snapshot"
)

// seat is what a running keeper has on disk, so that others know what it is doing, or was when it died.
type seat struct {
	// name is the path of its files, less their endings.
	name    string
	lock    *filelock.Lock
	batches *os.File
}

const batchesSuffix = ".batches"

func takeSeat(ctx context.Context, f folder) (*seat, error) {
	// Pruning holds the door while it empties a folder without seats.
	door, err := filelock.Wait(ctx, f.path("door"))
	if err != nil {
		return nil, err
	}
	defer door.Release()
	s := &seat{name: f.path("seats", rand.Text()[:12])}
	if s.lock, err = filelock.Try(s.name + ".lock"); err != nil {
		return nil, err
	}
	if s.batches, err = os.OpenFile(s.name+batchesSuffix, os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
		s.lock.Release()
		return nil, err
	}
	return s, nil
}

// abandonedSeats takes over the seats of dead keepers.
func (f folder) abandonedSeats() (seats []*seat) {
	for _, file := range f.list("seats", batchesSuffix) {
		name := strings.TrimSuffix(file, batchesSuffix)
		if lock, err := filelock.Try(name + ".lock"); err == nil {
			seats = append(seats, &seat{name: name, lock: lock})
		}
	}
	return seats
}

func (s *seat) index() string { return s.name + ".index" }

// lost reports whether someone has deleted the seat.
func (s *seat) lost() bool {
	_, err := os.Stat(s.name + batchesSuffix)
	return err != nil
}

// announce takes one system call. What is left of a longer list is never read.
func (s *seat) announce(batches []*batch) error {
	data, err := json.Marshal(batches)
	if err == nil {
		_, err = s.batches.WriteAt(data, 0)
	}
	return err
}

func readBatches(path string) (batches []*batch) {
	if file, err := os.Open(path); err == nil {
		_ = json.NewDecoder(file).Decode(&batches)
		_ = file.Close()
	}
	return slices.DeleteFunc(batches, func(b *batch) bool { return b == nil })
}

// openBatches returns those of all keepers.
func (f folder) openBatches() (batches []*batch) {
	for _, file := range f.list("seats", batchesSuffix) {
		batches = append(batches, readBatches(file)...)
	}
	return batches
}

// release leaves the last snapshot to the next keeper.
func (s *seat) release() {
	_ = s.batches.Close()
	_ = os.Remove(s.name + batchesSuffix)
	_ = os.Rename(s.index(), filepath.Join(s.name, "..", "..", "index"))
	s.lock.Release()
}

// recoverCutOff records the batches that dead keepers left open. Nobody knows when those ended, so
// their changes cannot be told from the user's.
func (k *Manager) recoverCutOff(ctx context.Context, h *home) (err error) {
	for _, s := range h.abandonedSeats() {
		if err = errors.Join(err, k.recoverSeat(ctx, h, s)); ctx.Err() != nil {
			s.lock.Release()
		} else {
			s.release()
		}
	}
	return err
}

func (k *Manager) recoverSeat(ctx context.Context, h *home, s *seat) (err error) {
	batches, scanner := readBatches(s.name+batchesSuffix), k.newScanner(h)
	var before, after *snapshot.Tree
	if slices.ContainsFunc(batches, func(b *batch) bool { return b.Commands }) {
		if before = snapshot.Load(s.index()); before != nil {
			if after, err = scanner.Scan(ctx, before); ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				after = before
			}
		}
	}
	for _, group := range bySession(batches) {
		r, failure := h.observe(group, scanner, before, after)
		r.To, r.Note = r.From, "The program stopped in the middle of a tool call. Files that went missing since then are put back; other changes since then are left alone."
		for i, c := range r.Changes {
			if c.After.Exists() {
				r.Changes[i].Doubt = doubtCutOff
			}
		}
		err = errors.Join(err, failure, h.append(r))
	}
	return err
}
