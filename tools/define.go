package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/invopop/jsonschema"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/toolargs"
	"github.com/zettcode/zettcode/messages"
)

// Define makes a tool whose schema comes from the struct Args; it panics on another kind of type.
// A field is required unless its json tag says omitempty. The tag jsonschema_description describes
// it, and the tag jsonschema can set enum, minimum, maximum, minLength and minItems, which are
// checked before prepare is called.
func Define[Args any](name, description string, effect Effect, prepare func(workspace string, args Args) (Call, error)) Tool {
	argsType := reflect.TypeFor[Args]()
	if argsType.Kind() != reflect.Struct {
		panic(fmt.Sprintf("the arguments of tool %s must be a struct, not %s", name, argsType))
	}
	schema := sync.OnceValue(func() *jsonschema.Schema { return toolargs.Schema(argsType) })
	return Tool{
		Name:        name,
		Description: description,
		Effect:      effect,
		Schema: sync.OnceValue(func() json.RawMessage {
			encoded, _ := json.Marshal(schema()) // a schema is plain data
			return encoded
		}),
		Prepare: func(workspace string, arguments json.RawMessage) (Call, error) {
			args, err := toolargs.Decode[Args](arguments, schema())
			if err != nil {
				return Call{}, fmt.Errorf("invalid arguments for %s: %w", name, err)
			}
			return prepare(workspace, args)
		},
	}
}

// Func makes a tool from a function. Args is a struct, as for [Define]. The text or the error goes to the model.
func Func[Args any](name, description string, run func(ctx context.Context, args Args) (string, error)) Tool {
	return Define(name, description, Acts, func(_ string, args Args) (Call, error) {
		return Call{
			Action: messages.Action{Doing: "Calling", Done: "Called", Subject: name, Detail: firstWords(reflect.ValueOf(args))},
			Run: func(ctx context.Context, _ *Env) (Result, error) {
				text, err := run(ctx, args)
				return Result{Text: text}, err
			},
		}, nil
	})
}

// Spec describes the tool to a model.
func (t Tool) Spec() messages.ToolSpec {
	short := slices.Contains([]messages.ToolKind{messages.ToolRead, messages.ToolSearch, messages.ToolFetch, messages.ToolDelete}, t.Kind)
	return messages.ToolSpec{Name: t.Name, Description: t.Description, Schema: t.Schema(), Grammar: t.Grammar, ShortArguments: short}
}

// subjectBytes bounds free text in an action.
const subjectBytes = 80

// firstWords returns the first argument that reads as words, to tell calls of one tool apart.
func firstWords(args reflect.Value) string {
	for _, field := range args.Fields() {
		if field.Kind() != reflect.String {
			continue
		}
		if words := plain.Line(field.String(), subjectBytes); words != "" && !strings.ContainsAny(words, "{[") {
			return "(" + words + ")"
		}
	}
	return ""
}

// SchemaOf returns the JSON Schema of a type, by the tags that [Define] describes.
func SchemaOf[T any]() json.RawMessage {
	encoded, _ := json.Marshal(toolargs.Schema(reflect.TypeFor[T]())) // a schema is plain data
	return encoded
}
