package rules

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// mostTrees bounds what a [Finder] keeps for rules that may be gone.
	mostTrees = 32
	// coarsestClock is how long after a change another can get the same time stamp.
	coarsestClock = 2 * time.Second
)

// Finder finds the files that rules match. It reads a directory again only if that has changed.
// The zero value is ready, and is safe for concurrent use.
type Finder struct {
	mu sync.Mutex
	// trees has one for each list of patterns.
	trees map[string]*directory
}

// directory is what a search has found in one.
type directory struct {
	path string
	// stamp is zero if the directory must be read again.
	stamp    stamp
	matches  []match
	children []*directory
}

// stamp changes whenever a directory's entries do. No program can set the time back, as tar does with that of modification.
type stamp struct {
	inode   uint64
	changed int64
}

type match struct {
	path string
	kind kind
}

// Existing returns the files and directories that the rules close to reading, and those that they close to writing only.
// A rule without a pattern closes the workspace.
func (f *Finder) Existing(all Paths, workspace string) (hidden, readOnly []string) {
	var matches []match
	wild := map[string]Paths{}
	for _, p := range all {
		switch {
		case p.tool != "":
		case p.pattern == "":
			matches = append(matches, match{workspace, p.kind})
		case p.glob == "":
			matches = append(matches, match{p.base, p.kind})
		default:
			wild[p.base] = append(wild[p.base], p)
		}
	}
	for _, patterns := range wild {
		matches = append(matches, f.search(patterns, time.Now())...)
	}
	for _, m := range matches {
		if m.kind == kindRead {
			hidden = append(hidden, m.path)
		} else {
			readOnly = append(readOnly, m.path)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(hidden))), slices.Compact(slices.Sorted(slices.Values(readOnly)))
}

// search takes patterns that start in the same directory.
func (f *Finder) search(patterns Paths, now time.Time) []match {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := fmt.Sprint(patterns)
	if f.trees[key] == nil {
		if f.trees == nil || len(f.trees) >= mostTrees {
			f.trees = map[string]*directory{}
		}
		f.trees[key] = &directory{path: patterns[0].base}
	}
	depth := 0
	for _, p := range patterns {
		depth = max(depth, strings.Count(p.glob, "/")+1)
		if strings.Contains(p.glob, "**") {
			depth = math.MaxInt
		}
	}
	s := search{patterns: patterns, settled: now.Add(-coarsestClock).UnixNano()}
	s.visit(f.trees[key], depth)
	return s.found
}

type search struct {
	patterns Paths
	// settled is the time before which a stamp can be trusted.
	settled int64
	found   []match
}

func (s *search) visit(dir *directory, depth int) {
	if current := stampOf(dir.path); current != dir.stamp || current == (stamp{}) {
		dir.stamp = stamp{}
		if s.read(dir, depth > 1) == nil && current.changed < s.settled {
			dir.stamp = current
		}
	}
	s.found = append(s.found, dir.matches...)
	for _, child := range dir.children {
		s.visit(child, depth-1)
	}
}

// read leaves out what it cannot read, as a command could not either.
func (s *search) read(dir *directory, descend bool) error {
	entries, err := os.ReadDir(dir.path)
	known := dir.children
	dir.matches, dir.children = nil, nil
	for _, entry := range entries {
		path, closed := filepath.Join(dir.path, entry.Name()), false
		for _, p := range s.patterns {
			if p.matches(path) {
				dir.matches = append(dir.matches, match{path, p.kind})
				closed = closed || p.kind == kindRead || len(s.patterns.ForReading()) == 0
			}
		}
		if !descend || !entry.IsDir() || closed || entry.Name() == ".git" || path == "/proc" || path == "/sys" {
			continue
		}
		child := &directory{path: path}
		if at, found := slices.BinarySearchFunc(known, path, func(d *directory, path string) int { return strings.Compare(d.path, path) }); found {
			child = known[at]
		}
		dir.children = append(dir.children, child)
	}
	return err
}
