package mcp

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zettcode/zettcode/internal/testkit/filetest"
	pt "github.com/zettcode/zettcode/internal/testkit/plugintest"
)

func TestEditsKeepTheRestOfTheFile(t *testing.T) {
	w, added := pt.New(t), Server{Name: "n", Command: "a&b"}
	for before, after := range map[string]string{
		"\uFEFF// mine\r\n{\r\n\t\"servers\": {\r\n\t\t\"a\": {\"url\": \"u\"} // why\r\n\t},\r\n\t\"inputs\": []\r\n}": "\uFEFF// mine\r\n{\r\n\t\"servers\": {\r\n" +
			"\t\t\"a\": {\"url\": \"u\"}, // why\r\n\t\t\"n\": {\r\n\t\t\t\"command\": \"a&b\"\r\n\t\t}\r\n\t},\r\n\t\"inputs\": []\r\n}",
		"{\n  \"mcpServers\": {\n    // none yet\n  }\n}\n": "{\n  \"mcpServers\": {\n    // none yet\n    \"n\": {\n      \"command\": \"a&b\"\n    }\n  }\n}\n",
	} {
		w.Write("list", before)
		filetest.Must(t, Add(w.Context, w.Path("list"), added))
		pt.Is(t, w.Read("list"), after)
		pt.Contains(t, Add(w.Context, w.Path("list"), added), "has a server n already")
		filetest.Must(t, Remove(w.Context, w.Path("list"), "n"))
		pt.Is(t, w.Read("list"), before)
	}
	w.Write("list", "{\n\"servers\": {]}")
	pt.Contains(t, Add(w.Context, w.Path("list"), added), "line 2")
	pt.Is(t, w.Read("list"), "{\n\"servers\": {]}")
}

func TestConcurrentAddsKeepEveryServerWhole(t *testing.T) {
	w := pt.New(t)
	want := make([]Server, 8)
	var editors sync.WaitGroup
	for i := range want {
		want[i] = Server{
			Name: fmt.Sprint(i, `"名`), URL: "${U}", SSE: true, Env: map[string]string{}, Headers: map[string]string{"A": "b"}, Timeout: time.Minute,
			OAuth: OAuth{ClientID: "c", Scopes: Scopes{"s"}}, IncludeTools: []string{}, ExcludeTools: []string{"x"}, variables: map[string]string{},
		}
		editors.Go(func() { pt.Is(t, Add(w.Context, w.Path("new/list"), want[i]), "<nil>") })
	}
	editors.Wait()
	if got, problems := Parse(w.Read("new/list")); !reflect.DeepEqual(got, want) {
		t.Error(got, problems)
	}
}

func FuzzEdit(f *testing.F) {
	for text := range lists {
		f.Add(text)
	}
	f.Add(`{"servers":{"a":{"url":"u"}/*,*/,/* b */"a":{"url":"v"} /**/ ,}}// end`)
	f.Add("{\"servers\":{\n, // gone\n}}")
	f.Fuzz(func(t *testing.T, text string) {
		names := func(text string) (names []string) {
			servers, _ := Parse(text)
			for _, server := range servers {
				names = append(names, server.Name)
			}
			return names
		}
		d, err := parseDocument(text)
		if err != nil || strings.Contains(text, "~new") || strings.TrimSpace(d.bare) != strings.Trim(d.bare, " \t\r\n") {
			return
		}
		if d, err = d.add(Server{Name: "~new", URL: "u"}); err != nil {
			pt.Omits(t, err, "valid JSON")
			return
		}
		pt.Is(t, names(d.text), fmt.Sprint(slices.Sorted(slices.Values(append(names(text), "~new")))))
		entries, _ := d.entries()
		for _, m := range entries {
			_, err := parseDocument(d.without(m))
			filetest.Must(t, err)
		}
	})
}
