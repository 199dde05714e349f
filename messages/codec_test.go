package messages

import (
	"encoding/json"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"strings"
	"testing"
	"time"
)

// fill gives every exported field a value that is not zero.
func fill(t *testing.T, value reflect.Value) {
	switch value.Interface().(type) {
	case time.Time:
		value.Set(reflect.ValueOf(time.Unix(1_800_000_000, 5).UTC()))
		return
	case json.RawMessage:
		value.SetBytes([]byte(`{"a":1}`))
		return
	}
	switch value.Kind() {
	case reflect.Struct:
		for field, inner := range value.Fields() {
			if field.IsExported() && field.Name != "Err" {
				fill(t, inner)
			}
		}
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(t, value.Elem())
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(t, value.Index(0))
	case reflect.String:
		value.SetString("<文 \"a\"\n")
	case reflect.Bool:
		value.SetBool(true)
	case reflect.Int, reflect.Int64, reflect.Uint8, reflect.Float64:
		value.Set(reflect.ValueOf(2).Convert(value.Type()))
	default:
		t.Fatalf("an event holds a %s, which is not data", value.Type())
	}
}

func TestEveryFieldOfEveryEventSurvivesJSON(t *testing.T) {
	for _, zero := range EventTypes() {
		value := reflect.New(reflect.TypeOf(zero)).Elem()
		fill(t, value)
		event := value.Interface().(Event)
		if finished, ok := event.(Finished); ok {
			finished.Err = &RunError{Stop: finished.Stop, Retryable: true, Partial: finished.Text, Err: errors.New("the cause")}
			event = finished
		}
		meta := Meta{Session: "s", Run: "r", Seq: 7}
		event = WithMeta(event, meta)
		line, err := MarshalEvent(event)
		if err != nil {
			t.Fatal(err)
		}
		if back, err := UnmarshalEvent(line); err != nil || !reflect.DeepEqual(back, event) || back.Metadata() != meta {
			t.Errorf("%s came back as %+v, %v", line, back, err)
		}
	}
}

func TestEventTypesListsEachEventOnce(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "event.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	declared, names := 0, map[string]bool{}
	for _, declaration := range file.Decls {
		if method, ok := declaration.(*ast.FuncDecl); ok && method.Name.Name == "Type" {
			declared++
		}
	}
	for _, event := range EventTypes() {
		names[event.Type()] = true
	}
	if len(names) != declared || len(EventTypes()) != declared {
		t.Errorf("%d events are declared, and %d names listed", declared, len(names))
	}
}

func TestBadEventsAndResponsesAreRefused(t *testing.T) {
	if _, err := UnmarshalEvent([]byte(`{"type":"later"}`)); !errors.Is(err, ErrUnknownEvent) {
		t.Error(err)
	}
	if _, err := UnmarshalEvent([]byte(`{"type":"text_delta","text":3}`)); err == nil {
		t.Error("a number passed as text")
	}
	if err := json.Unmarshal([]byte(`{"decision":"yes"}`), new(Response)); err == nil || !strings.Contains(err.Error(), "allow_run") {
		t.Error(err)
	}
	if err := (ApprovalRequested{}).Answer(Allow); err == nil || !strings.Contains(err.Error(), "Session.Respond") {
		t.Error(err)
	}
}
