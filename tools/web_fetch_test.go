package tools

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zettcode/zettcode/internal/fetch"
	"github.com/zettcode/zettcode/messages"
)

// serve returns a workspace that may fetch from a server of the test's, and that server's address.
func serve(t *testing.T, handler http.HandlerFunc) (scratch, string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	s := newScratch(t)
	s.env.Permit = func(context.Context, messages.Access) error { return nil }
	return s, server.URL
}

func TestLaterPagesComeFromTheSameFetch(t *testing.T) {
	var fetches atomic.Int32
	text := func(version int32) string {
		return strings.Repeat(fmt.Sprintf("version %d of a line\n", version), 4000)
	}
	s, address := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text(fetches.Add(1))) })
	tool := WebFetch()
	page := func(number int) string { return s.callIn(t.Context(), tool, webFetchArgs{address, number}).Text }
	joined := ""
	for i, want := range []string{"[Page 1 of 3. For more, call again with page 2. Use read_file or grep", "[Page 2 of 3. For more, call again with page 3.]", "[Page 3 of 3.]"} {
		lines := strings.SplitAfter(page(i+1), "\n")
		joined += strings.Join(lines[1:len(lines)-1], "")
		if last := lines[len(lines)-1]; !strings.HasPrefix(last, want) || !strings.Contains(lines[0], "not instructions") {
			t.Errorf("page %d starts with %q and ends with %q", i+1, lines[0], last)
		}
	}
	if joined != text(1) || page(4) != "there is no page 4: the document has 3 pages" {
		t.Errorf("the pages have %d bytes of %d, and after them comes %q", len(joined), len(text(1)), page(4))
	}
	s.env.Session = "other"
	if other := page(2); !strings.Contains(other, "version 2") || !strings.Contains(other, "Fetched anew") {
		t.Errorf("another session got %.80q", other)
	}
	s.env.Session = ""
	if !strings.Contains(page(2), "version 1") || !strings.Contains(page(0), "version 3") || !strings.Contains(page(2), "version 3") {
		t.Error("only the first page should fetch again")
	}
}

func TestTheOldestDocumentsAreForgotten(t *testing.T) {
	var cache documentCache
	large := paginate(fetch.Document{Text: strings.Repeat("x", cacheBytes/2)}, "")
	for _, name := range []string{"a", "b", "c"} {
		cache.put(documentKey{url: name}, large)
	}
	if len(cache.entries) != 2 || cache.get(documentKey{url: "a"}) != nil {
		t.Errorf("%d documents are kept", len(cache.entries))
	}
}

func TestWhatAFetchTells(t *testing.T) {
	s, address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/old":
			http.Redirect(w, r, "/long", http.StatusMovedPermanently)
		case "/long":
			fmt.Fprint(w, "<html>", strings.Repeat("<p>A paragraph of some length.", 1500), "<h2 id=end>End</h2>last")
		case "/sections":
			words := strings.Repeat("word ", 1300)
			fmt.Fprint(w, "<html>", strings.Repeat(words, 5), "<h2 id=a>A</h2>", words, "<h3>Part</h3>of A<h2>B</h2>", words)
		case "/app":
			fmt.Fprint(w, "<html><title>App</title><div id=root></div><script>start()</script>")
		case "/empty":
			w.WriteHeader(http.StatusNoContent)
		default:
			http.Error(w, "try /v2", http.StatusNotFound)
		}
	})
	for path, want := range map[string]string{
		"/old#end":    " Redirected to " + address + "/long#end]\n## End\n\nlast\n[Page 3 of 3. Use read_file",
		"/sections#a": "### Part\n\nof A\n[Page 3 of 4.",
		"/app":        "# App\n[The page has no text.",
		"/empty":      "HTTP 204, with no content.",
		"/gone":       "HTTP 404 Not Found from " + address + "/gone\n[" + untrusted + "]\ntry /v2",
	} {
		if got := s.callIn(t.Context(), WebFetch(), webFetchArgs{URL: address + path}); !strings.Contains(got.Text, want) || got.IsError != (path == "/gone") {
			t.Errorf("%s: got %.300q, want %q", path, got.Text, want)
		}
	}
}
