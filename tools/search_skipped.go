package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/plain"
)

// skipReason is why a search did not look at all of a path.
type skipReason int

const (
	skippedRest skipReason = iota
	skippedLink
	// The reasons from here on are usual, and are told only if nothing was found.
	skippedIgnored
	skippedBinary
	skippedOutputs
	skippedDirectory
	skipReasons
)

func (r skipReason) String() string {
	return [skipReasons]string{
		skippedRest:      "Not searched to the end (unreadable, too large or partly binary)",
		skippedLink:      "Symlinks, searched only if given as path",
		skippedIgnored:   "Ignored by git, searched only if given as path",
		skippedBinary:    "Binary, not searched",
		skippedOutputs:   "Notebooks, searched without their outputs and metadata",
		skippedDirectory: "The glob fits directories; add /** for their files",
	}[r]
}

// skipped counts what a search left out, and keeps the names that are nearest to its root.
type skipped struct {
	unreadableDirectories int

	mu     sync.Mutex
	counts [skipReasons]int
	names  [skipReasons][]string
}

func (s *skipped) add(reason skipReason, name string) {
	const mostNames = 5
	depth := func(name string) int { return strings.Count(name[:len(name)-1], "/") }
	s.mu.Lock()
	defer s.mu.Unlock()
	at, _ := slices.BinarySearchFunc(s.names[reason], name, func(a, b string) int { return cmp.Or(depth(a)-depth(b), strings.Compare(a, b)) })
	names := slices.Insert(s.names[reason], at, name)
	s.names[reason] = names[:min(len(names), mostNames)]
	s.counts[reason]++
}

func (s *skipped) describe(nothingFound bool) string {
	var text strings.Builder
	for reason := range skipReasons {
		names := s.names[reason]
		if len(names) == 0 || reason >= skippedIgnored && !nothingFound {
			continue
		}
		more := ""
		if rest := s.counts[reason] - len(names); rest > 0 {
			more = fmt.Sprintf(" and %d more", rest)
		}
		fmt.Fprintf(&text, "[%v: %s%s]\n", reason, strings.Join(names, ", "), more)
	}
	if s.unreadableDirectories > 0 {
		fmt.Fprintf(&text, "[%s could not be read.]\n", plain.Count(s.unreadableDirectories, "folder"))
	}
	return text.String()
}
