// Package child has what the programs that plugins start have in common.
package child

import (
	"maps"
	"slices"

	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/sandbox"
)

// Environment returns a program's environment: ours without the model keys, under any name, and then its own variables.
func Environment(hidden *secrets.Set, own map[string]string) []string {
	env := slices.DeleteFunc(sandbox.Environment(hidden.Withheld()), hidden.HoldsKey)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		env = append(env, name+"="+own[name])
	}
	return env
}
