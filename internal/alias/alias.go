// Package alias translates the names and arguments of other agents' tools, which models are trained on, to ours.
package alias

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

// Tools returns the built-in tools that another agent's name stands for in a rule, a hook or an agent's file.
// The first is the main one. It returns nothing for any other name.
func Tools(name string) []string {
	name = strings.ToLower(name)
	for _, row := range table {
		if plain.Listed(row.settings, name) {
			return strings.Fields(row.tool + " " + row.companions)
		}
	}
	return nil
}

// Covers reports whether a name in a rule or a hook is another agent's for the tool.
func Covers(name, tool string) bool { return slices.Contains(Tools(name), tool) }

// Call is a call of a tool.
type Call struct {
	Name      string
	Arguments json.RawMessage
	// Ignored names the arguments that were dropped although the model may have counted on them.
	Ignored []string
}

// Target is a tool that a call may mean.
type Target struct {
	Name    string
	BuiltIn bool
	Schema  func() json.RawMessage
}

// Translate returns the call in the terms of one of the targets, or else as it is. A target's own name
// wins over any alias, and only the arguments of a built-in tool change. What it cannot translate, it leaves for the tool to refuse.
func Translate(call Call, targets []Target) Call {
	name := bareName(call.Name)
	meant := cmp.Or(
		findTarget(targets, func(t Target) bool { return t.Name == call.Name }),
		findTarget(targets, func(t Target) bool { return t.Name == name }),
		findTarget(targets, func(t Target) bool { return !t.BuiltIn && fold(t.Name) == fold(name) }),
		findTarget(targets, func(t Target) bool { return fold(t.Name) == fold(name) }))
	if meant != nil {
		call.Name = meant.Name
	}
	if meant != nil && !meant.BuiltIn {
		return call
	}
	var args object
	if json.Unmarshal(call.Arguments, &args) != nil || args == nil {
		args = object{}
	}
	args = args.unwrapped()
	builtIn := func(tool string) *Target {
		return findTarget(targets, func(t Target) bool { return t.BuiltIn && t.Name == tool })
	}
	name = fold(name)
	row := rowOf(name)
	if meant == nil {
		meant = builtIn(row.tool)
	}
	if row.redirect != nil {
		redirected := maps.Clone(args)
		if other := builtIn(row.redirect(name, redirected)); other != nil {
			meant, row, args = other, rowOf(fold(other.Name)), redirected
		}
	}
	if meant == nil {
		return call
	}
	ignored := row.translate(name, args, meant.Schema())
	return Call{meant.Name, encode(args), ignored}
}

func findTarget(targets []Target, matches func(Target) bool) *Target {
	if i := slices.IndexFunc(targets, matches); i >= 0 {
		return &targets[i]
	}
	return nil
}

// rowOf returns the zero row for a folded name that the table lacks.
func rowOf(name string) row {
	for _, row := range table {
		if plain.Listed(fold(row.tool+" "+row.calls+" "+row.settings), name) {
			return row
		}
	}
	return row{}
}

// bareName drops what chat templates leave around a name, as in "functions.grep:0" and "grep<|channel|>commentary".
func bareName(name string) string {
	name, _, _ = strings.Cut(strings.TrimSpace(name), "<|")
	if parts := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == ':' || r == '/' }); len(parts) > 1 &&
		plain.Listed("functions function tools tool default_api container", parts[0]) {
		name = parts[1]
	}
	if rest, isMCP := strings.CutPrefix(name, "mcp__"); isMCP && strings.Contains(rest, "__") {
		return rest
	}
	return name
}

// fold makes "oldText", "old_text" and "OLD_TEXT" equal. A flag stays, since -C is not -c.
func fold(name string) string {
	if strings.HasPrefix(name, "-") {
		return name
	}
	return strings.ToLower(strings.ReplaceAll(name, "_", ""))
}
