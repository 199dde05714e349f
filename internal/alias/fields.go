package alias

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/internal/plain"
)

// translate rewrites the arguments for a tool with this schema, and returns the keys that the model should know were dropped.
func (r row) translate(name string, args object, schema json.RawMessage) (ignored []string) {
	properties := gjson.GetBytes(schema, "properties").Map()
	if args.has("absolute_path") && r.tool == "read_file" { // Only Gemini CLI says so, and it counts lines from 0 as Crush does.
		name = "view"
	}
	r.rename(args, properties)
	if r.reshape != nil {
		r.reshape(name, args)
	}
	ignored = r.drop(args, properties)
	for key, property := range properties {
		known := property.Get("items.properties").Map()
		items, ok := get[[]object](args, key)
		if !ok || len(known) == 0 {
			continue
		}
		for _, item := range items {
			r.items.rename(item, known)
			ignored = append(ignored, r.items.drop(item, known)...)
		}
		args[key] = encode(items)
	}
	slices.Sort(ignored)
	return slices.Compact(ignored)
}

// rename gives keys our names. A key stays if ours has another value already.
func (f fields) rename(args object, known map[string]gjson.Result) {
	lists := slices.Concat(slices.Sorted(maps.Keys(known)), f.renames)
	for _, key := range slices.Sorted(maps.Keys(args)) {
		i := slices.IndexFunc(lists, func(list string) bool {
			return slices.ContainsFunc(strings.Fields(list), func(theirs string) bool { return fold(theirs) == fold(key) })
		})
		if i < 0 {
			continue
		}
		ours, _, _ := strings.Cut(lists[i], " ")
		if ours != key && (!args.has(ours) || string(args[ours]) == string(args[key])) {
			args[ours] = args[key]
			delete(args, key)
		}
	}
}

// drop removes the unknown keys that cannot change what the call does.
func (f fields) drop(args object, known map[string]gjson.Result) (ignored []string) {
	for key, value := range args {
		switch {
		case known[key].Exists() && (string(value) != `""` || !known[key].Get("enum").Exists()):
		case plain.Listed(`null "" [] {}`, string(value)), plain.Listed(fold(remarks+" "+f.harmless), fold(key)),
			string(value) == "false" && plain.Listed(fold(offByDefault), fold(key)):
			delete(args, key)
		case f.tolerates != nil && f.tolerates(key, string(value)):
			delete(args, key)
			ignored = append(ignored, key)
		}
	}
	return ignored
}

// offByDefault are switches for what our tools never do. Turning off another, such as overwrite, would change the effect.
const offByDefault = "dry_run preview append regex use_regex merge require_user_approval requires_approval should_read_entire_file"

// anyKey suits a tool that only reads: the worst outcome is a result that the model did not want.
func anyKey(_, _ string) bool { return true }

func isFilter(key, _ string) bool { return key == "filter" }

// leavesEditAlone tolerates the keys that models invent beside a whole edit. Since old_text must match exactly
// once, a key matters only if it says whether, where or how to replace, or holds another edit.
func leavesEditAlone(key, value string) bool {
	const parts = "dry preview simulat check valid verif test confirm apply write save commit skip undo revers backup " +
		"regex pattern fuzzy ignore insensitive word flag option all global multi every count expected max limit occur nth index first last " +
		"line start end range offset position anchor before after within insert prepend delet remov creat move renam " +
		"mode action command old new text str content code edit patch diff replac search path file dir target dest encod indent format"
	key = fold(key)
	if plain.Listed("op type kind mode action operation", key) {
		return plain.Listed(`"replace" "edit" "str_replace"`, value)
	}
	return !slices.ContainsFunc(strings.Fields(parts), func(part string) bool { return strings.Contains(key, part) })
}
