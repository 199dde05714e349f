// Package keys names key presses and binds them to actions.
package keys

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Key is a typed character, or a name such as "enter", "ctrl+a" or "alt+left".
type Key string

// Text returns what the key types, which is nothing for a named key.
func (k Key) Text() string {
	if utf8.RuneCountInString(string(k)) == 1 {
		return string(k)
	}
	return ""
}

// Binding is one row of a table of keys that act on a T.
type Binding[T any] struct {
	// Keys are names, with spaces between them. Behind a "|" are other terminals' names for the same keys.
	Keys string
	// Help says what the keys do.
	Help string
	Do   func(T)
}

// Dispatch runs the first binding of the key, and reports whether there is one.
func Dispatch[T any](table []Binding[T], key Key, target T) bool {
	for _, binding := range table {
		if slices.Contains(strings.Fields(binding.Keys), string(key)) && key != "|" {
			binding.Do(target)
			return true
		}
	}
	return false
}

// Names returns the keys as people write them: "Home, Ctrl-A".
func (b Binding[T]) Names() string {
	listed, _, _ := strings.Cut(b.Keys, "|")
	names := strings.Fields(strings.NewReplacer("pgup", "PgUp", "pgdn", "PgDn").Replace(listed))
	for i, name := range names {
		words := strings.Split(name, "+")
		for j, word := range words {
			words[j] = strings.ToUpper(word[:1]) + word[1:]
		}
		names[i] = strings.Join(words, "-")
	}
	return strings.Join(names, ", ")
}
