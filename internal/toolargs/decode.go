package toolargs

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

// Decode returns an error that names each bad field and the right shape.
func Decode[Args any](arguments json.RawMessage, schema *jsonschema.Schema) (Args, error) {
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
	if found := check("", value, schema); found != nil {
		const most = 10
		if len(found) > most {
			found = append(found[:most], fmt.Sprintf("and %d more", len(found)-most))
		}
		return args, fmt.Errorf("%s\nThe shape is %s", strings.Join(found, "; "), shapeOf(schema))
	}
	err = json.Unmarshal(arguments, &args)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s must be a plain %s, not %s", mismatch.Field, mismatch.Type.Kind(), mismatch.Value)
	}
	return args, err
}

// check returns the ways in which the value of a field, such as "edits[0].old_text", breaks its schema.
func check(field string, value any, schema *jsonschema.Schema) (problems []string) {
	if schema == nil {
		return nil
	}
	if got, want := jsonType(value), schema.Type; want != "" && got != want && (got != "integer" || want != "number") {
		return []string{fmt.Sprintf("%s must be of type %s, not %s", cmp.Or(field, "they"), want, got)}
	}
	if choices := choicesOf(schema); len(choices) > 0 && !slices.Contains(choices, fmt.Sprint(value)) {
		return []string{fmt.Sprintf("%s must be one of: %s", field, plain.List(choices))}
	}
	switch value := value.(type) {
	case map[string]any:
		return checkObject(field, value, schema)
	case []any:
		for i, item := range value {
			problems = append(problems, check(fmt.Sprintf("%s[%d]", field, i), item, schema.Items)...)
		}
		return append(problems, checkLength(field, len(value), schema.MinItems, "item")...)
	case string:
		return checkLength(field, utf8.RuneCountInString(value), schema.MinLength, "character")
	case float64:
		if least, err := schema.Minimum.Float64(); err == nil && value < least {
			return []string{fmt.Sprintf("%s must be at least %s", field, schema.Minimum)}
		}
		if most, err := schema.Maximum.Float64(); err == nil && value > most {
			return []string{fmt.Sprintf("%s must be at most %s", field, schema.Maximum)}
		}
	}
	return nil
}

func checkObject(field string, object map[string]any, schema *jsonschema.Schema) (problems []string) {
	if schema.Properties == nil {
		return nil
	}
	if field != "" {
		field += "."
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if property, known := schema.Properties.Get(name); !known {
			problems = append(problems, "unknown field "+field+plain.Line(name, 80))
		} else if object[name] != nil { // some models fill unused fields with null
			problems = append(problems, check(field+name, object[name], property)...)
		}
	}
	for _, name := range schema.Required {
		if object[name] == nil {
			problems = append(problems, fmt.Sprintf("the required field %s%s is missing", field, name))
		}
	}
	return problems
}

func checkLength(field string, length int, least *uint64, unit string) []string {
	if least != nil && uint64(length) < *least {
		return []string{fmt.Sprintf("%s must have at least %s", field, plain.Count(int(*least), unit))}
	}
	return nil
}

func choicesOf(schema *jsonschema.Schema) (choices []string) {
	for _, choice := range schema.Enum {
		choices = append(choices, fmt.Sprint(choice))
	}
	return choices
}

// shapeOf writes a schema in short: {path: string, lines?: [integer]}.
func shapeOf(schema *jsonschema.Schema) string {
	switch {
	case schema == nil:
		return "any"
	case len(schema.Enum) > 0:
		return strings.Join(choicesOf(schema), "|")
	case schema.Type == "array":
		return "[" + shapeOf(schema.Items) + "]"
	case schema.Properties == nil:
		return cmp.Or(schema.Type, "any")
	}
	var fields []string
	for name, property := range schema.Properties.FromOldest() {
		if !slices.Contains(schema.Required, name) {
			name += "?"
		}
		fields = append(fields, name+": "+shapeOf(property))
	}
	return "{" + strings.Join(fields, ", ") + "}"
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
