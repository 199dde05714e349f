package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/zettcode/zettcode/internal/snapshot"
)

func (s *step) change() change {
	return change{Path: s.path, Before: s.have, After: s.want, Owner: snapshot.OwnerOf(string(s.path)), Targeted: true}
}

// changes returns what the plan will change.
func (p *plan) changes() (changes []change) {
	for _, s := range p.steps {
		if s.kept == "" {
			changes = append(changes, s.change())
		}
	}
	return changes
}

// left returns the changes whose earlier contents the plan leaves out of reach: those that failed, and for a
// redo also those that it does not take back or that it forces.
func (p *plan) left(of kind) (changes []change) {
	for _, s := range p.steps {
		if of != kindRedo && !s.failed {
			continue
		}
		if s.kept != "" && s.want.HasContent() {
			changes = append(changes, change{Path: s.path, Before: s.want, After: s.recorded, Owner: s.owner, Targeted: true})
		} else if s.kept == "" && s.have != s.recorded && s.have.HasContent() {
			changes = append(changes, s.change())
		}
	}
	return changes
}

// carryOut journals the rewind or redo r, and changes the files.
func (p *plan) carryOut(ctx context.Context, r record) error {
	// The record comes first, so that what is replaced can be had back even if we are killed halfway.
	r.From = time.Now().UnixNano()
	r.To, r.Changes, r.Left, r.Unfinished = r.From, p.changes(), p.left(r.Kind), true
	if err := p.append(r); err != nil {
		return fmt.Errorf("no file was changed, since that could not have been redone: %w", err)
	}
	// Once files change, stopping halfway would be worse than going on.
	p.apply(context.WithoutCancel(ctx))
	finished := record{Kind: kindFinished, turnID: r.turnID, To: r.To, Left: p.left(r.Kind)}
	_ = p.append(finished) // without it, the work can only be asked for once more
	return nil
}

// apply changes the files. A step that fails is marked as kept, and the others go on.
func (p *plan) apply(ctx context.Context) {
	now := map[*step]snapshot.State{}
	move := func(s *step, to snapshot.State) {
		if s.kept != "" || now[s] == to {
			return
		}
		var (
			data []byte
			err  error
		)
		if to.HasContent() {
			data, err = p.contents.Get(ctx, to.ID)
		}
		if err == nil {
			err = p.source.ReplaceAs(s.owner, string(s.path), now[s], to, data)
		}
		if err != nil {
			// The rest of the message would name a temporary file.
			if cause, ok := errors.AsType[syscall.Errno](err); ok {
				err = cause
			}
			s.kept, s.canForce, s.failed = "it could not be put back: "+err.Error(), false, true
			s.have, _ = p.source.Look(string(s.path))
			return
		}
		now[s] = to
	}
	// Directories stay writable until their content is in place.
	writable := func(s snapshot.State) snapshot.State {
		if s.Mode.IsDir() {
			s.Mode |= 0o700
		}
		return s
	}
	for _, s := range p.steps {
		now[s] = s.have
		move(s, writable(s.have))
	}
	for _, s := range slices.Backward(p.steps) {
		if !s.want.Exists() {
			move(s, s.want)
		}
	}
	for _, s := range p.steps {
		move(s, writable(s.want))
	}
	for _, s := range slices.Backward(p.steps) {
		move(s, s.want)
	}
	if p.history != nil && p.history.kept == "" {
		p.history.apply(ctx, p.contents)
	}
}
