// Package secrets holds the values that must not reach a model, the store, an event or the log.
package secrets

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Marker stands where a secret was.
const Marker = "[key hidden by zettcode]"

// shortest leaves out placeholders such as "ollama": hiding them would garble ordinary text.
const shortest = 12

// Set is the secrets of one client. It only grows, since a key that has left the settings may still be valid.
// It is safe for concurrent use, and a nil Set is empty.
type Set struct {
	adding  sync.Mutex
	current atomic.Pointer[contents]
}

// contents is never changed, so readers need no lock.
type contents struct {
	// values has the longest first, so that a secret which holds another is hidden whole.
	values    []string
	variables []string
}

// New returns a set of these values.
func New(values ...string) *Set {
	s := new(Set)
	s.Add(values...)
	return s
}

func (s *Set) load() contents {
	if s != nil {
		if current := s.current.Load(); current != nil {
			return *current
		}
	}
	return contents{}
}

func (s *Set) update(change func(*contents)) {
	s.adding.Lock()
	defer s.adding.Unlock()
	next := s.load()
	change(&next)
	s.current.Store(&next)
}

// Add hides more values from now on.
func (s *Set) Add(values ...string) {
	s.update(func(c *contents) {
		all := slices.DeleteFunc(slices.Concat(c.values, values), func(value string) bool { return len(value) < shortest })
		slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
		c.values = slices.Compact(all)
	})
}

// Withhold keeps environment variables from child processes from now on.
func (s *Set) Withhold(names ...string) {
	s.update(func(c *contents) {
		c.variables = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.variables, names))))
	})
}

// Withheld returns the names of the variables that child processes must not inherit.
func (s *Set) Withheld() []string { return slices.Clip(s.load().variables) }

// Redact replaces each secret in the text by [Marker]. Call it before you cut text: a cut can leave half a secret.
func (s *Set) Redact(text string) string {
	for _, value := range s.load().values {
		text = strings.ReplaceAll(text, value, Marker)
	}
	return text
}

// Clean is [Set.Redact] for text from outside, which it also makes valid UTF-8.
func (s *Set) Clean(text string) string { return s.Redact(strings.ToValidUTF8(text, "\uFFFD")) }

// FoundIn reports whether the text holds a secret.
func (s *Set) FoundIn(text string) bool { return s.Redact(text) != text }

// Longest returns the length of the longest secret.
func (s *Set) Longest() int {
	if values := s.load().values; len(values) > 0 {
		return len(values[0])
	}
	return 0
}

// IsSecretName reports whether a header, a variable or a setting of this name is likely to hold a secret.
func IsSecretName(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"key", "token", "secret", "pass", "auth", "cookie", "credential"}, func(word string) bool { return strings.Contains(name, word) })
}
