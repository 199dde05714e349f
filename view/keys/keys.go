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
	// Keys are names, with spaces between them.
	Keys string
	// Help says what the keys do.
	Help string
	Do   func(T)
}

// Dispatch runs the first binding of the key, and reports whether there is one.
func Dispatch[T any](table []Binding[T], key Key, target T) bool {
	for _, binding := range table {
		if slices.Contains(strings.Fields(binding.Keys), string(key)) {
			binding.Do(target)
			return true
		}
	}
	return false
}
