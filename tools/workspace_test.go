package tools

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/internal/textfile"
)

// TestMain keeps the user's own ignore file out of the searches.
func TestMain(m *testing.M) {
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("XDG_CONFIG_HOME", os.DevNull)
	m.Run()
}

const madeUpKey = "sk-made-up-0123456789abcdef"

// scratch is a workspace in which a test calls tools as a session does.
type scratch struct {
	testing.TB
	env *Env
}

// newScratch takes pairs of name and content.
func newScratch(t testing.TB, files ...string) scratch {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	s := scratch{t, &Env{Workspace: dir, Spill: filepath.Join(t.TempDir(), "spill"), Secrets: secrets.New(madeUpKey), Seen: &Seen{}}}
	s.must(err)
	for i := 0; i < len(files); i += 2 {
		s.put(files[i], files[i+1])
	}
	return s
}

func (s scratch) must(errs ...error) {
	s.Helper()
	if err := errors.Join(errs...); err != nil {
		s.Fatal(err)
	}
}

func (s scratch) path(name string) string { return filepath.Join(s.env.Workspace, name) }

func (s scratch) put(name, content string) {
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755), os.WriteFile(s.path(name), []byte(content), 0o644))
}

func (s scratch) holds(name, want string) {
	s.Helper()
	if got, err := os.ReadFile(s.path(name)); string(got) != want || err != nil {
		s.Errorf("%s holds %.300q, %v; want %.300q", name, got, err, want)
	}
}

func (s scratch) callIn(ctx context.Context, tool Tool, args any) Result {
	s.Helper()
	arguments, err := json.Marshal(args)
	s.must(err)
	call, err := tool.Prepare(s.env.Workspace, arguments)
	if err != nil {
		return Result{Text: err.Error(), IsError: true}
	}
	return call.Execute(ctx, s.env)
}

func (s scratch) expect(isError bool, tool Tool, args any, parts []string) Result {
	s.Helper()
	result := s.callIn(s.Context(), tool, args)
	if result.IsError != isError {
		s.Errorf("%s %.200s: IsError is %v: %.500s", tool.Name, asJSON(args), result.IsError, result.Text)
	}
	for _, part := range parts {
		if !strings.Contains(result.Text, part) {
			s.Errorf("%s %.200s: no %q in:\n%.1500s", tool.Name, asJSON(args), part, result.Text)
		}
	}
	return result
}

// succeeds and fails call a tool, and check that the result's text has the parts.
func (s scratch) succeeds(tool Tool, args any, parts ...string) Result {
	s.Helper()
	return s.expect(false, tool, args, parts)
}

func (s scratch) fails(tool Tool, args any, parts ...string) {
	s.Helper()
	s.expect(true, tool, args, parts)
}

// gives checks the whole text.
func (s scratch) gives(tool Tool, args any, want string) {
	s.Helper()
	if got := s.succeeds(tool, args).Text; got != want {
		s.Errorf("%s %s:\n got %.1000q\nwant %.1000q", tool.Name, asJSON(args), got, want)
	}
}

func asJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// replacing takes pairs of old and new text.
func replacing(path string, pairs ...string) editFileArgs {
	args := editFileArgs{Path: path}
	for i := 0; i < len(pairs); i += 2 {
		args.Edits = append(args.Edits, edit{OldText: pairs[i], NewText: pairs[i+1]})
	}
	return args
}

func inUTF16(mark, text string) string { return string(textfile.EncodingOf([]byte(mark)).Encode(text)) }
