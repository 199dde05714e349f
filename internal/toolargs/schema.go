// Package toolargs makes the schema of a tool's arguments from a struct, and decodes what a model sends by it.
package toolargs

import (
	"reflect"

	"github.com/invopop/jsonschema"
)

// Schema returns a schema without references or metadata, which every API accepts.
func Schema(args reflect.Type) *jsonschema.Schema {
	described := map[reflect.Type]bool{}
	reflector := jsonschema.Reflector{
		Anonymous:                 true,
		DoNotReference:            true,
		AllowAdditionalProperties: true,
		// A recursive type cannot be written out, so only its first use is.
		Mapper: func(t reflect.Type) *jsonschema.Schema {
			if t.Kind() == reflect.Struct && described[t] && contains(t, t, map[reflect.Type]bool{}) {
				return &jsonschema.Schema{Type: "object"}
			}
			described[t] = true
			return nil
		},
	}
	schema := reflector.ReflectFromType(args)
	schema.Version = ""
	return schema
}

func contains(outer, inner reflect.Type, visited map[reflect.Type]bool) bool {
	if visited[outer] {
		return outer == inner
	}
	visited[outer] = true
	switch outer.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return contains(outer.Elem(), inner, visited)
	case reflect.Struct:
		for field := range outer.Fields() {
			if contains(field.Type, inner, visited) {
				return true
			}
		}
	}
	return false
}
