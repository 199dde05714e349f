package tools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/invopop/jsonschema"

	"github.com/zettcode/zettcode/internal/plain"
)

func decodeArguments[Args any](arguments json.RawMessage, schema *jsonschema.Schema) (Args, error) {
	if len(bytes.TrimSpace(arguments)) == 0 {
		arguments = json.RawMessage("{}")
	}
	if args, err := decodeStrictly[Args](arguments, schema); err == nil {
		return args, nil
	}
	return decodeStrictly[Args](coerce(arguments, schema), schema)
}

// coerce fixes mistakes of type that can mean only one thing: a list, number or boolean in quotes, and 3.0 for 3.
func coerce(value json.RawMessage, schema *jsonschema.Schema) json.RawMessage {
	if schema == nil || schema.Type == "" || schema.Type == "string" {
		return value
	}
	var quoted string
	if json.Unmarshal(value, &quoted) == nil && json.Valid([]byte(quoted)) {
		value = json.RawMessage(quoted)
	}
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case schema.Type == "integer":
		value = bytes.TrimSuffix(value, []byte(".0"))
	case schema.Properties != nil && json.Unmarshal(value, &fields) == nil:
		for name, field := range fields {
			fields[name] = coerce(field, schema.Properties.Value(name))
		}
		value, _ = json.Marshal(fields) // its parts are valid JSON
	case json.Unmarshal(value, &items) == nil:
		for i, item := range items {
			items[i] = coerce(item, schema.Items)
		}
		value, _ = json.Marshal(items)
	}
	return value
}

// decodeStrictly checks the arguments against their schema first, because that can name the field and the fix.
func decodeStrictly[Args any](arguments json.RawMessage, schema *jsonschema.Schema) (args Args, err error) {
	var value any
	if err := json.Unmarshal(arguments, &value); err != nil {
		return args, fmt.Errorf("they are not valid JSON: %w", err)
	}
	if err := check("", value, schema); err != nil {
		return args, err
	}
	err = json.Unmarshal(arguments, &args)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s must be a plain %s, not %s", mismatch.Field, mismatch.Type.Kind(), mismatch.Value)
	}
	return args, err
}

// check finds the first way in which the value of a field, such as "edits[0].old_text", breaks its schema.
func check(field string, value any, schema *jsonschema.Schema) error {
	if schema == nil {
		return nil
	}
	if got, want := jsonType(value), schema.Type; want != "" && got != want && (got != "integer" || want != "number") {
		return fmt.Errorf("%s must be of type %s, not %s", cmp.Or(field, "they"), want, got)
	}
	if err := checkChoice(field, value, schema.Enum); err != nil {
		return err
	}
	switch value := value.(type) {
	case map[string]any:
		return checkObject(field, value, schema)
	case []any:
		for i, item := range value {
			if err := check(fmt.Sprintf("%s[%d]", field, i), item, schema.Items); err != nil {
				return err
			}
		}
		return checkLength(field, len(value), schema.MinItems, "item")
	case string:
		return checkLength(field, utf8.RuneCountInString(value), schema.MinLength, "character")
	case float64:
		if least, err := schema.Minimum.Float64(); err == nil && value < least {
			return fmt.Errorf("%s must be at least %s", field, schema.Minimum)
		}
		if most, err := schema.Maximum.Float64(); err == nil && value > most {
			return fmt.Errorf("%s must be at most %s", field, schema.Maximum)
		}
	}
	return nil
}

func checkObject(field string, object map[string]any, schema *jsonschema.Schema) error {
	if schema.Properties == nil {
		return nil
	}
	if field != "" {
		field += "."
	}
	known := slices.Collect(schema.Properties.KeysFromOldest())
	for _, name := range slices.Sorted(maps.Keys(object)) {
		property, ok := schema.Properties.Get(name)
		switch {
		case !ok && len(known) == 0:
			return fmt.Errorf("unknown field %s%s: there are no fields", field, plain.Line(name, subjectBytes))
		case !ok:
			return fmt.Errorf("unknown field %s%s. %s", field, plain.Line(name, subjectBytes), suggestField(name, known))
		case object[name] != nil: // some models fill unused fields with null
			if err := check(field+name, object[name], property); err != nil {
				return err
			}
		}
	}
	for _, name := range schema.Required {
		if object[name] == nil {
			return fmt.Errorf("the required field %s%s is missing", field, name)
		}
	}
	return nil
}

// suggestField also knows "file_path" for "path", which is far by spelling.
func suggestField(name string, known []string) string {
	if i := slices.IndexFunc(known, func(field string) bool { return strings.HasSuffix(name, "_"+field) }); i >= 0 {
		name = known[i]
	}
	return plain.Suggest(name, known)
}

func checkChoice(field string, value any, enum []any) error {
	choices := make([]string, len(enum))
	for i, choice := range enum {
		choices[i] = fmt.Sprint(choice)
	}
	if len(choices) > 0 && !slices.Contains(choices, fmt.Sprint(value)) {
		return fmt.Errorf("%s must be one of: %s", field, plain.List(choices))
	}
	return nil
}

func checkLength(field string, length int, least *uint64, unit string) error {
	if least != nil && uint64(length) < *least {
		return fmt.Errorf("%s must have at least %s", field, plain.Count(int(*least), unit))
	}
	return nil
}

func jsonType(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case float64:
		if value == math.Trunc(value) {
			return "integer"
		}
		return "number"
	}
	return "null"
}
