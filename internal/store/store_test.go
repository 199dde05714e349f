package store

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/messages"
)

func open(t testing.TB, dir string) *Store {
	s := New(dir)
	t.Cleanup(func() { s.Close() })
	return s
}

func save(t testing.TB, s *Store, info messages.SessionInfo, texts ...string) messages.SessionInfo {
	t.Helper()
	change := Change{Charge: Charge{Model: "m", Usage: messages.Usage{InputTokens: 10, OutputTokens: 1}}}
	for _, text := range texts {
		info.Messages, info.LastSeq = info.Messages+1, info.LastSeq+1
		message := messages.User(messages.Text(text))
		message.Seq = info.LastSeq
		change.Messages = append(change.Messages, message)
	}
	change.Session = info
	if err := s.Save(t.Context(), change); err != nil {
		t.Fatal(err)
	}
	return info
}

func TestReadingCreatesNothingAndWritingIsPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#% 目录")
	s := open(t, dir)
	if list, err := s.List(t.Context(), Filter{Query: "a"}); len(list) > 0 || err != nil {
		t.Fatal(list, err)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Fatal("a read made the directory")
	}
	save(t, s, NewSession("/w"), "hello")
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(dir), "*", "sessions.db*"))
	for _, path := range append(files, dir, s.Path()) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info.Mode(), err)
		}
	}
}

func TestSearch(t *testing.T) {
	s := open(t, t.TempDir())
	named := func(id, workspace, title string) messages.SessionInfo {
		info := NewSession(workspace)
		info.ID, info.Title = id, title
		return info
	}
	save(t, s, named("a", "/w", "Paging Страницы"), "给 GET /users 加上分页接口", "again 分页")
	save(t, s, named("b", "/w", ""), strings.Repeat("filler ", 50)+`the Café's "quoted" AND paginate`, "页分")
	save(t, s, named("c", "/other", "部分"), "分页")
	for query, want := range map[string]string{
		"分页": "a", "页": "ba", "分页接口 users": "a", "接分": "", "pag": "ba", "CAFE": "b", "сТРАН": "a", "users - 分页": "a", `"quoted" AND`: "b", "NEAR( * ^ -": "", `"`: "", "a\x00b": "", "%": "",
	} {
		found, err := s.List(t.Context(), Filter{Workspace: "/w", Query: query})
		got := ""
		for _, info := range found {
			got += info.ID
		}
		if err != nil || got != want {
			t.Errorf("%q found %q, want %q (%v)", query, got, want, err)
		}
	}
	if _, err := s.List(t.Context(), Filter{Query: strings.Repeat("word ", 65)}); err == nil || !strings.Contains(err.Error(), "limit is 64") {
		t.Errorf("65 words: %v", err)
	}
	found, _ := s.List(t.Context(), Filter{Query: "paginate"})
	if len(found) != 1 || !strings.HasPrefix(found[0].Match, "…") || !strings.HasSuffix(found[0].Match, "AND paginate") {
		t.Errorf("found %+v", found)
	}
	if err := s.Delete(t.Context(), "a"); err != nil {
		t.Fatal(err)
	}
	// New messages may get the keys of deleted ones, and must not inherit their words.
	save(t, s, named("d", "/w", ""), "one", "two", "three")
	if found, _ := s.List(t.Context(), Filter{Query: "分页"}); len(found) != 1 || found[0].ID != "c" {
		t.Errorf("after a delete, found %+v", found)
	}
	if ledger, _ := s.Ledger(t.Context(), UsageFilter{Workspace: "/w"}); ledger.Total.InputTokens != 30 || len(ledger.Sessions) != 3 || len(ledger.Days) != 1 {
		t.Errorf("ledger %+v", ledger)
	}
}

func TestFindSaysWhichProblem(t *testing.T) {
	s := open(t, t.TempDir())
	for _, id := range []string{"ab12", "ab34"} {
		info := NewSession("/w")
		info.ID = id
		save(t, s, info, "x")
	}
	for prefix, want := range map[string]error{"AB1": nil, "ab": ErrAmbiguous, "c": ErrNotFound, "": ErrNotFound, "%": ErrNotFound} {
		if _, err := s.Find(t.Context(), prefix); !errors.Is(err, want) {
			t.Errorf("%q: %v, want %v", prefix, err, want)
		}
	}
}

func TestAStoreThatCannotBeReadIsLeftAlone(t *testing.T) {
	database := func(statement string) func(string) {
		return func(path string) {
			db, _ := sql.Open("sqlite", path)
			defer db.Close()
			if _, err := db.Exec(statement); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, test := range []struct {
		want string
		make func(path string)
	}{
		{"is damaged", func(path string) { _ = os.WriteFile(path, bytes.Repeat([]byte("not a database "), 999), 0o600) }},
		{"is damaged", database("CREATE TABLE other (x)")},
		{"newer zettcode", database("PRAGMA user_version = 999")},
	} {
		s := open(t, t.TempDir())
		test.make(s.Path())
		before, _ := os.ReadFile(s.Path())
		err := s.Save(t.Context(), Change{Session: NewSession("/w")})
		s.Close()
		if after, _ := os.ReadFile(s.Path()); err == nil || !strings.Contains(err.Error(), test.want) || !bytes.Equal(before, after) {
			t.Errorf("want %q and no change, got %v", test.want, err)
		}
	}
}

func TestAnOlderStoreIsMigrated(t *testing.T) {
	dir := t.TempDir()
	old := open(t, dir)
	info := save(t, old, NewSession("/w"), "kept")
	old.Close()

	defer func(released []string) { migrations = released }(migrations)
	migrations = append(migrations, "ALTER TABLE sessions ADD COLUMN added TEXT; SELECT broken FROM nowhere")
	if _, err := open(t, dir).Recent(t.Context(), info); err == nil {
		t.Fatal("a broken migration passed")
	}
	migrations[len(migrations)-1] = "ALTER TABLE sessions ADD COLUMN added TEXT"
	if loaded, err := open(t, dir).Recent(t.Context(), info); err != nil || len(loaded) != 1 || loaded[0].Text() != "kept" {
		t.Fatal(loaded, err)
	}
}

func TestMessagesComeBackWhole(t *testing.T) {
	s, info := open(t, t.TempDir()), NewSession("/w")
	want := &messages.Message{Seq: 1, Role: messages.RoleAssistant, Origin: "o", Usage: &messages.Usage{Cost: 0.5}, Parts: []messages.Part{
		{Kind: messages.PartReasoning, Text: "a\x00<\u2028😀", Replay: []byte(`{"signature":"<a&b>"}`)},
		{Kind: messages.PartImage, Image: &messages.Image{Data: []byte{0, 255}}},
		{Kind: messages.PartCall, Call: &messages.ToolCall{ID: "1", Arguments: []byte(`{"b":"<x>","a":1.0}`)}},
	}}
	info.Messages, info.LastSeq = 1, 1
	if err := s.Save(t.Context(), Change{Session: info, Messages: []*messages.Message{want}}); err != nil {
		t.Fatal(err)
	}
	if got, err := s.Recent(t.Context(), info); err != nil || !reflect.DeepEqual(got[0], want) {
		t.Errorf("got %+v, %v", got[0], err)
	}
}

func BenchmarkTenThousandSessions(b *testing.B) {
	s := open(b, b.TempDir())
	for i := range 10_000 {
		save(b, s, NewSession(fmt.Sprint("/w", i%2)), fmt.Sprintf("please add paging 分页 to handler%d", i), strings.Repeat("the request cursor ", 40), "the end", "the answer")
	}
	for name, filter := range map[string]Filter{
		"list all": {}, "list 50": {Workspace: "/w1", Limit: 50}, "rare word": {Query: "handler777 "},
		"common word, 50": {Query: "the", Limit: 50}, "Chinese, 50": {Query: "分页", Limit: 50}, "common word, all": {Query: "the"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if found, err := s.List(b.Context(), filter); len(found) == 0 {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzNoQueryIsSyntax(f *testing.F) {
	for _, query := range []string{`"a" OR b*`, "NEAR(a b) -c ^d:e", "分页\xff\x00"} {
		f.Add(query)
	}
	s := open(f, f.TempDir())
	save(f, s, NewSession("/w"), "a b 分页")
	f.Fuzz(func(t *testing.T, query string) {
		if _, err := s.List(t.Context(), Filter{Query: query}); err != nil && !strings.Contains(err.Error(), "the limit is") {
			t.Error(err)
		}
	})
}
