package snapshot

import (
	"bytes"
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/zettcode/zettcode/internal/filelock"
	"github.com/zettcode/zettcode/internal/gitrepo"
)

// takeContents completes the unread entries of a new snapshot. After an error it returns those that it has completed.
func (p *pass) takeContents(s Snapshot) (_ Snapshot, err error) {
	if !p.Survey {
		if s.Git, err = p.update(s.Git, p.Repo.CommonDir, math.MaxInt, p.copyToMirror); err != nil {
			return s, err
		}
	}
	s.Files = p.borrow(s.Files)
	if p.Survey {
		return s, nil
	}
	// Each batch ends its packs, which should not be small.
	const batch = 4 * packObjects
	if s.Pending() > p.MaxBytes && p.Partial {
		s.Files, _ = p.update(s.Files, p.Root, batch, leaveOutNew)
	}
	if s.Pending() > p.MaxBytes {
		return s, ErrTooLarge
	}
	if s.Files, err = p.update(s.Files, p.Root, batch, p.copyAll); err != nil {
		return s, err
	}
	s.Git, err = p.update(s.Git, p.Repo.CommonDir, batch, p.copyAll)
	return s, err
}

func leaveOutNew(files []pending) error {
	for _, f := range files {
		if f.id == (ID{}) {
			seen, _ := stampAt(directory{}, f.path())
			f.set(seen.gap(Excess), f.flags&polled)
		}
	}
	return nil
}

// lenders returns the object directories that files can be borrowed from.
func (p *pass) lenders() []string {
	if p.Mirror == "" {
		return p.Lenders
	}
	return []string{p.Mirror.Objects()}
}

func (p *pass) copyAll(files []pending) error {
	const packFrom = 64
	var next atomic.Int64
	work := func() (err error) {
		c := copier{pass: p, many: len(files) >= packFrom, pack: packWriter{store: p.Store}}
		c.stored.Dirs, c.lent.Dirs = []string{p.Store.Objects()}, p.lenders()
		defer c.stored.Close()
		defer c.lent.Close()
		for i := next.Add(1) - 1; i < int64(len(files)) && err == nil; i = next.Add(1) - 1 {
			err = c.copy(files[i])
		}
		if failure := c.pack.flush(); failure != nil || err != nil && p.ctx.Err() == nil {
			p.spoiled.Store(true)
			return errors.Join(failure, err)
		}
		return err
	}
	if len(files) < packFrom {
		return work()
	}
	// Processes that start at once take turns, and each finds what those before it have stored.
	lock, err := filelock.Wait(p.ctx, p.Store.path("copy.lock"))
	if err != nil {
		return errors.Join(p.ctx.Err(), err)
	}
	defer lock.Release()
	var group sync.WaitGroup
	failures := make([]error, min(workers(), len(files)/packFrom))
	for n := range failures {
		group.Go(func() { failures[n] = work() })
	}
	group.Wait()
	return errors.Join(failures...)
}

// copier reads files into the store, on one goroutine.
type copier struct {
	*pass
	// many makes it worth opening packs, and writing some.
	many         bool
	stored, lent gitrepo.Objects
	pack         packWriter
	buffer       bytes.Buffer
}

func (c *copier) copy(file pending) (err error) {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	// Opening the packs takes about as long as copying this much.
	const worthLooking = 64 << 10
	path := file.path()
	state, data := c.read(path, stamp{Mode: file.mode, Size: int64(file.size)}, &c.buffer)
	f, id := file.flags&(racy|polled), state.ID
	var added int64
	switch {
	case !state.HasContent():
	case (c.many || len(data) >= worthLooking) && c.lent.Has(id[:]):
		f |= borrowed
	case id == file.id && c.stored.Has(id[:]): // it was only touched, and may be in a pack
	case len(data) >= splitFrom && !c.Whole:
		added, err = c.Store.Put(id, data)
	case !c.many:
		added, err = c.Store.PutWhole(id, data)
	case !c.stored.Has(id[:]):
		added, err = int64(len(data)), c.pack.put(id, data)
	}
	if err == nil {
		c.added.Add(added)
		file.set(state, f)
	}
	return err
}
