package checkpoint

import (
	"slices"
	"sync"

	"github.com/zettcode/zettcode/internal/snapshot"
)

// turnChanges has what each session's latest turn has changed. Its lock is its own, so that reading never waits for a scan.
type turnChanges struct {
	mu       sync.Mutex
	sessions map[string]netChanges
}

// netChanges has one change for each path, from its first state in a turn to its latest.
type netChanges struct {
	turn  int
	paths map[path]change
}

func (t *turnChanges) add(r record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	net := t.sessions[r.Session]
	if net.paths == nil || net.turn < r.Turn {
		net = netChanges{r.Turn, map[path]change{}}
		t.sessions[r.Session] = net
	}
	for _, c := range r.Changes {
		if first, ok := net.paths[c.Path]; ok {
			c.Before = first.Before
		}
		net.paths[c.Path] = c
	}
}

// Changed returns the files that differ since a session's latest turn began, as far as that is recorded. It does not wait: see [Manager.Settle].
func (m *Manager) Changed(session string, turn int) (files []string) {
	m.changes.mu.Lock()
	defer m.changes.mu.Unlock()
	net := m.changes.sessions[session]
	if net.turn != turn {
		return nil
	}
	isFile := func(state snapshot.State) bool { return state.Exists() && !state.Mode.IsDir() }
	for _, c := range net.paths {
		if c.Before != c.After && c.Before.Gap != snapshot.Ignored && (isFile(c.Before) || isFile(c.After)) {
			w, _ := m.workspace() // It made the record.
			files = append(files, w.displayPath(c.Path))
		}
	}
	slices.Sort(files)
	return files
}

// Release frees what [Manager.Changed] keeps for a session that has closed.
func (m *Manager) Release(session string) {
	m.changes.mu.Lock()
	defer m.changes.mu.Unlock()
	delete(m.changes.sessions, session)
}
