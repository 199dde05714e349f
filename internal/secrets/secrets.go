// Package secrets holds the values that must not reach a model, the store, an event or the log.
package secrets

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// shortestKey leaves out placeholders such as "ollama": hiding them would garble ordinary text.
const shortestKey = 12

// Set is the secrets of one client: its keys, which child processes do not get, and the user's other secrets,
// which they do. It only grows, since a value that has left its place may still be valid.
// It is safe for concurrent use, and a nil Set hides nothing.
type Set struct {
	adding  sync.Mutex
	current atomic.Pointer[contents]
	files   atomic.Pointer[Files]
}

// contents is never changed, so readers need no lock.
type contents struct {
	matcher
	// keys has only the keys, which a longer secret may hold.
	keys      matcher
	variables []string
}

// New returns a set of these keys.
func New(keys ...string) *Set {
	s := new(Set)
	s.Add(keys...)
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

// Add hides more keys from now on.
func (s *Set) Add(keys ...string) {
	s.update(func(c *contents) {
		added := map[string]mask{}
		for _, key := range keys {
			if len(key) >= shortestKey && c.masks[key].marker != Marker {
				added[key] = mask{marker: Marker}
			}
		}
		c.matcher, c.keys = c.with(added), c.keys.with(added)
	})
}

// AddEnvironment hides the secrets among variables, each of which is NAME=value.
func (s *Set) AddEnvironment(variables []string) {
	var found []secret
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		found = append(found, assignment{name: name, value: value, lead: name + "="}.secrets()...)
	}
	s.addNamed(found)
}

// secret is a value of one line, with the name of the variable that has it.
type secret struct {
	name, value string
	// lead is the text that must come before the value, if that is not hidden everywhere.
	lead string
}

// spellings returns the texts that hold the secret, with the length of their leads. A program may print a variable in its own way.
func (s secret) spellings() map[string]int {
	all := map[string]int{}
	if s.lead == "" {
		for _, spelling := range spellings(s.value) {
			all[spelling] = 0
		}
		return all
	}
	all[s.lead+s.value] = len(s.lead)
	for _, separator := range []string{"=", `="`, "='", ": ", `: "`, ": '", `": "`, `":"`, "': '"} {
		all[s.name+separator+s.value] = len(s.name + separator)
	}
	return all
}

// addNamed numbers the values that share a name, so that each has a marker of its own.
func (s *Set) addNamed(found []secret) {
	if len(found) == 0 {
		return
	}
	s.update(func(c *contents) {
		added, taken, numbers := map[string]mask{}, map[string]bool{}, map[string]int{}
		for _, known := range c.masks {
			taken[known.marker] = true
		}
		isNew := func(text string) bool { return c.masks[text].marker == "" && added[text].marker == "" }
		for _, one := range found {
			if !isNew(one.lead+one.value) || len(one.lead+one.value) < shortest || len(c.masks)+len(added) >= mostValues {
				continue
			}
			marker := Marker
			for marker == Marker || taken[marker] {
				numbers[one.name]++
				marker = markerFor(one.name, numbers[one.name])
			}
			taken[marker] = true
			for spelling, lead := range one.spellings() {
				if len(spelling) >= shortest && isNew(spelling) && !strings.Contains(marker, spelling) {
					added[spelling] = mask{marker, lead}
				}
			}
		}
		c.matcher = c.with(added)
	})
}

// Len counts the values. It tells whether text that was redacted earlier needs it again.
func (s *Set) Len() int { return len(s.load().masks) }

// Withhold keeps environment variables from child processes from now on.
func (s *Set) Withhold(names ...string) {
	s.update(func(c *contents) {
		c.variables = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.variables, names))))
	})
}

// Withheld returns the names of the variables that child processes must not inherit.
func (s *Set) Withheld() []string { return slices.Clip(s.load().variables) }

// Redact replaces each secret in the text by its marker, and so each password in a URL and each private key.
// Call it before you cut text: a cut can leave half a secret.
func (s *Set) Redact(text string) string { return replace(text, s.find(text)) }

// RedactKnown is [Set.Redact] for a model's own words, where a password that it has made up may stay.
func (s *Set) RedactKnown(text string) string { return replace(text, s.load().find(text)) }

// RedactWords is [Set.RedactKnown] for a command that the user is to approve. It hides only what is one plain word
// to a shell, or else a model could hide a part of its command by writing that into a dotenv file.
func (s *Set) RedactWords(command string) string {
	return replace(command, slices.DeleteFunc(s.load().find(command), func(m match) bool {
		value := command[m.start:m.end]
		return value[0] == '-' || strings.ContainsFunc(value, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("_-+=", r) })
	}))
}

func (s *Set) find(text string) []match {
	if s == nil {
		return nil
	}
	s.addPrivateKeys(text)
	return withPasswords(s.load().find(text), text)
}

// Clean is [Set.Redact] for text from outside, which it also makes valid UTF-8.
func (s *Set) Clean(text string) string { return s.Redact(strings.ToValidUTF8(text, "\uFFFD")) }

// FoundIn reports whether the text holds a secret.
func (s *Set) FoundIn(text string) bool { return len(s.find(text)) > 0 }

// RedactKeys hides only the keys, for text that goes to a child process.
func (s *Set) RedactKeys(text string) string { return replace(text, s.load().keys.find(text)) }

// HoldsKey reports whether the text holds a key, which child processes must not get.
func (s *Set) HoldsKey(text string) bool { return len(s.load().keys.find(text)) > 0 }

// Longest returns the length of the longest secret.
func (s *Set) Longest() int { return s.load().longest }
