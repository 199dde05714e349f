// Package keys names key presses and binds them to actions.
package keys

import (
	"strings"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/plain"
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
	// Action names the row in the settings. A panel's rows have none, and keep their keys.
	Action Action
	// Keys are names, with spaces between them. Behind a "|" are other terminals' names for the same keys.
	Keys string
	// Help says what the keys do.
	Help string
	Do   func(T)
}

// Dispatch runs the first binding of the key, and reports whether there is one.
func Dispatch[T any](table []Binding[T], key Key, target T) bool {
	for _, binding := range table {
		if plain.Listed(binding.Keys, string(key)) && key != "|" {
			binding.Do(target)
			return true
		}
	}
	return false
}

// Name returns the key as people write it: "Ctrl-A".
func (k Key) Name() string {
	if held, isPlus := strings.CutSuffix(string(k), "++"); isPlus {
		return Key(held).Name() + "-+"
	}
	words := strings.Split(strings.NewReplacer("pgup", "PgUp", "pgdn", "PgDn", "backtab", "shift+tab").Replace(string(k)), "+")
	for i, word := range words {
		if word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "-")
}

// Short returns the key as a hint has it: "^A", "alt-e", "esc".
func (k Key) Short() string {
	if letter, found := strings.CutPrefix(string(k), "ctrl+"); found && len(letter) == 1 {
		return "^" + strings.ToUpper(letter)
	}
	return strings.ToLower(k.Name())
}
