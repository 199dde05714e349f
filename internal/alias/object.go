package alias

import (
	"bytes"
	"encoding/json"

	"github.com/zettcode/zettcode/internal/plain"
)

// object is a JSON object whose values keep their bytes.
type object map[string]json.RawMessage

func (o object) has(key string) bool { return o[key] != nil && string(o[key]) != "null" }

// unwrapped returns the arguments that a model has put one level too deep.
func (o object) unwrapped() object {
	for key := range o {
		if inner, ok := get[object](o, key); ok && len(o) == 1 && plain.Listed("arguments parameters args params input", key) {
			return inner
		}
	}
	return o
}

// get returns a value of the type, also if it is in quotes, or is 3.0 for 3.
func get[T any](o object, key string) (value T, ok bool) {
	if !o.has(key) {
		return value, false
	}
	if json.Unmarshal(bytes.TrimSuffix(o[key], []byte(".0")), &value) == nil {
		return value, true
	}
	var quoted string
	var unquoted T
	ok = json.Unmarshal(o[key], &quoted) == nil && quoted != "null" && json.Unmarshal([]byte(quoted), &unquoted) == nil
	return unquoted, ok
}

// take is get, and removes the key unless its value is of another type.
func take[T any](o object, key string) (value T, ok bool) {
	value, ok = get[T](o, key)
	if ok {
		delete(o, key)
	}
	return value, ok
}

// fill sets a key that has no value yet.
func fill[T any](o object, key string, value T) {
	if !o.has(key) {
		o[key] = encode(value)
	}
}

// Arguments returns the JSON of a call that stands for another.
func Arguments(fields any) json.RawMessage { return encode(fields) }

// encode leaves <, > and & as they are, since hooks search commands for them.
func encode[T any](value T) json.RawMessage {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // all values come from JSON
	return bytes.TrimSpace(encoded.Bytes())
}
