package tomldoc

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/zettcode/zettcode/internal/plain"
)

// Problem is what is wrong with a document. It never quotes a value, which may be a secret.
type Problem struct {
	Line    int
	Key     string
	Message string
}

func (p *Problem) Error() string {
	if p.Key == "" {
		return fmt.Sprintf("line %d: %s", p.Line, p.Message)
	}
	return fmt.Sprintf("line %d: %s: %s", p.Line, p.Key, p.Message)
}

// Decode fills a struct from the document, and refuses keys that the struct does not have.
func Decode[T any](d *Document, into *T) *Problem {
	root := reflect.TypeFor[T]()
	seen := map[string]bool{}
	for _, e := range d.entries {
		kind, problem := typeOf(root, e.key, e.header || d.text[e.value] == '{')
		switch {
		case problem != nil:
			problem.Line = d.lineAt(e.start)
			return problem
		case e.header && kind.Kind() == reflect.Slice:
			return &Problem{d.lineAt(e.start), e.key, fmt.Sprintf("is a list. Start each entry with [[%s]]", e.key)}
		case seen[e.key] && kind.Kind() != reflect.Interface:
			return &Problem{d.lineAt(e.start), e.key, fmt.Sprintf("is already set in line %d. Remove one", d.Line(e.key))}
		}
		seen[e.key] = true
	}
	err := toml.Unmarshal([]byte(d.text), into)
	if err == nil {
		return nil
	}
	problem := &Problem{Message: "invalid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}
	if failure, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := failure.Position()
		problem.Line, problem.Key = line, d.keyAt(d.offset(line, column))
		// The parser would name a character that is not on the page.
		if strings.HasPrefix(d.text[min(d.offset(line, column), len(d.text)):], "\u00a0") {
			return &Problem{Line: line, Message: "has a no-break space, as in text copied from a web page. Type a plain space instead"}
		}
	}
	switch {
	case problem.Key != "" && toml.Unmarshal([]byte(d.text), new(map[string]any)) == nil:
		kind, _ := typeOf(root, problem.Key, true)
		problem.Message = "must be " + describe(kind)
	case problem.Key == "":
		problem.Message += `. Text goes in straight quotes, as in key = "text"; a path with backslashes in single ones`
	}
	return problem
}

// typeOf returns the Go type at a key.
func typeOf(kind reflect.Type, key string, isTable bool) (reflect.Type, *Problem) {
	path := ""
	for name := range strings.SplitSeq(key, ".") {
		_, notIndex := strconv.Atoi(name)
		switch kind.Kind() {
		case reflect.Interface:
			return kind, nil
		case reflect.Map:
			kind = kind.Elem()
		case reflect.Slice:
			if notIndex != nil {
				return nil, &Problem{Key: path, Message: "must be " + describe(kind)}
			}
			kind = kind.Elem()
		case reflect.Struct:
			names, fields := Fields(kind)
			i := slices.Index(names, name)
			if i < 0 && notIndex == nil {
				return nil, &Problem{Key: path, Message: fmt.Sprintf("is one table. Start it with [%s]", path)}
			}
			if i < 0 && takesRest(kind) && (isTable || join(path, name) != key) {
				return reflect.TypeFor[any](), nil
			}
			if i < 0 {
				return nil, &Problem{Key: join(path, name), Message: "unknown key. " + plain.Suggest(name, names)}
			}
			kind = fields[i].Type
		default:
			return nil, &Problem{Key: path, Message: "must be " + describe(kind)}
		}
		path = join(path, name)
	}
	return kind, nil
}

// takesRest reports whether a struct allows tables of any name, by a field with the tag rest. Its caller fills that field.
func takesRest(kind reflect.Type) bool {
	return slices.ContainsFunc(slices.Collect(kind.Fields()), func(field reflect.StructField) bool { return field.Tag.Get("rest") != "" })
}

// Fields returns the keys of a struct type and the fields that they stand for. The caller must not change them.
func Fields(kind reflect.Type) (keys []string, fields []reflect.StructField) {
	type table struct {
		keys   []string
		fields []reflect.StructField
	}
	if known, ok := fieldsByType.Load(kind); ok {
		return known.(table).keys, known.(table).fields
	}
	for field := range kind.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("toml"), ","); key != "" && key != "-" {
			keys, fields = append(keys, key), append(fields, field)
		}
	}
	fieldsByType.Store(kind, table{keys, fields})
	return keys, fields
}

// fieldsByType spares each key of a file a walk over its struct.
var fieldsByType sync.Map

func describe(kind reflect.Type) string {
	switch kind.Kind() {
	case reflect.Pointer:
		return describe(kind.Elem())
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Int:
		return "a whole number, without quotes"
	case reflect.Float64:
		return "a number, without quotes"
	case reflect.String:
		return "text in quotes"
	case reflect.Slice, reflect.Array:
		return "a list in brackets, each entry " + describe(kind.Elem())
	default:
		return "a table"
	}
}
