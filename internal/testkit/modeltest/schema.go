package modeltest

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

var propertyName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

// checkSchemas applies Anthropic's rules, by which one bad tool fails the whole request.
func checkSchemas(tools []messages.ToolSpec) error {
	for i, tool := range tools {
		schema, fault := gjson.ParseBytes(tool.Schema), ""
		badName := func(name gjson.Result) bool { return !propertyName.MatchString(name.Str) }
		switch {
		case slices.ContainsFunc(tools[:i], func(other messages.ToolSpec) bool { return other.Name == tool.Name }):
			return fmt.Errorf("tools.%d: Tool names must be unique", i)
		case schema.Get("type").Str != "object":
			fault = "its type should be 'object'"
		case schema.Get("[oneOf,allOf,anyOf]").Raw != "[]":
			fault = "it does not support oneOf, allOf, or anyOf at the top level"
		case !isDraft2020(schema):
			fault = "JSON schema is invalid. It must match JSON Schema draft 2020-12"
		case schema.Get("properties").Exists() && slices.ContainsFunc(schema.Get("properties.@keys").Array(), badName):
			fault = "Property keys should match pattern '" + propertyName.String() + "'"
		default:
			continue
		}
		return fmt.Errorf("tools.%d.custom.input_schema: %s", i, fault)
	}
	return nil
}

// isDraft2020 checks the shape of each keyword that the draft knows. Like its meta-schema, it lets others be.
func isDraft2020(schema gjson.Result) bool {
	return schema.IsBool() || schema.IsObject() && every(schema, func(keyword, value gjson.Result) bool {
		isSchema := func(_, item gjson.Result) bool { return isDraft2020(item) }
		switch keyword.Str {
		case "type":
			return every(value, func(_, name gjson.Result) bool {
				return plain.Listed("object array string number integer boolean null", name.Str)
			})
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			return value.IsObject() && every(value, isSchema)
		case "allOf", "anyOf", "oneOf", "prefixItems":
			return value.IsArray() && len(value.Array()) > 0 && every(value, isSchema)
		case "items", "additionalProperties", "unevaluatedProperties", "propertyNames", "contains", "not", "if", "then", "else":
			return isDraft2020(value)
		case "required":
			return value.IsArray() && every(value, func(_, name gjson.Result) bool { return name.Type == gjson.String })
		case "enum", "examples":
			return value.IsArray()
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems":
			return value.Type == gjson.Number
		case "title", "description", "pattern", "format", "$ref":
			return value.Type == gjson.String
		}
		return true
	})
}

// every tests the members of an object or an array, or else the value itself.
func every(value gjson.Result, test func(key, member gjson.Result) bool) bool {
	ok := true
	value.ForEach(func(key, member gjson.Result) bool {
		ok = test(key, member)
		return ok
	})
	return ok
}
