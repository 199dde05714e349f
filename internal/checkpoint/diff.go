package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/diff"
	"github.com/zettcode/zettcode/internal/snapshot"
)

// Diff returns a unified diff, for display, of what the session changed from a turn on. A file that
// someone else changed in between appears once for each run of the session's own changes.
func (m *Manager) Diff(ctx context.Context, session string, fromTurn int) (string, error) {
	var text diff.Budget
	err := m.withTimeline(ctx, session, func(w *workspace, past timeline) error {
		contents := w.reader()
		defer contents.Close()
		for _, c := range coalesce(past.since(fromTurn)) {
			part, err := w.fileDiff(ctx, contents, c)
			if err != nil {
				return err
			}
			fmt.Fprint(&text, part)
		}
		return nil
	})
	return text.String(), err
}

// coalesce joins the changes that follow on from each other, and sorts them by path.
func coalesce(records []record) (all []change) {
	byPath := map[path][]change{}
	for _, r := range records {
		for _, c := range r.Changes {
			if list := byPath[c.Path]; len(list) > 0 && list[len(list)-1].After == c.Before {
				list[len(list)-1].After = c.After
			} else {
				byPath[c.Path] = append(list, c)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byPath)) {
		all = append(all, byPath[name]...)
	}
	return all
}

func (w *workspace) fileDiff(ctx context.Context, contents *snapshot.Reader, c change) (string, error) {
	name := strings.TrimPrefix(w.displayPath(c.Path), "/")
	labels := [2]string{diff.Quote("a/" + name), diff.Quote("b/" + name)}
	head := diff.File{Path: name}.Header()
	states := [2]snapshot.State{c.Before, c.After}
	var texts [2][]byte
	for i, state := range states {
		var err error
		if state.Mode.IsDir() || !state.Exists() {
			states[i], labels[i] = snapshot.State{}, "/dev/null"
		} else if state.HasContent() {
			texts[i], err = contents.Get(ctx, state.ID)
		}
		if errors.Is(err, snapshot.ErrLost) && ctx.Err() == nil {
			return head + "Not shown: " + keptPruned + "\n", nil
		} else if err != nil {
			return "", err
		}
	}
	before, after := states[0], states[1]
	switch gap := cmp.Or(w.gapReason(before), w.gapReason(after)); {
	case before == after || before.Gap == snapshot.Ignored:
		return "", nil
	case gap != "":
		return head + "Not shown: " + gap + "\n", nil
	case !before.Exists():
		head += fmt.Sprintf("new file mode %s\n", octal(after.Mode))
	case !after.Exists():
		head += fmt.Sprintf("deleted file mode %s\n", octal(before.Mode))
	case before.Mode != after.Mode:
		head += fmt.Sprintf("old mode %s\nnew mode %s\n", octal(before.Mode), octal(after.Mode))
	}
	if before.ID != after.ID && (bytes.IndexByte(texts[0], 0) >= 0 || bytes.IndexByte(texts[1], 0) >= 0) {
		return head + fmt.Sprintf("Binary files %s and %s differ\n", labels[0], labels[1]), nil
	}
	hunks, _, _ := diff.Unified(labels[0], labels[1], string(texts[0]), string(texts[1]))
	return head + hunks, nil
}

func octal(mode fs.FileMode) string {
	if mode == fs.ModeSymlink {
		return "120000"
	}
	return fmt.Sprintf("100%03o", uint32(mode.Perm()))
}
