package zettcode_test

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// ollama returns an entry with no window, for a server that keeps so many tokens.
func ollama(t *testing.T, api string, window int, script func(providers.Request) scripted.Reply) (*modeltest.Server, config.Model) {
	server := modeltest.Serve(script)
	t.Cleanup(server.Close)
	server.KeepLikeOllama(window)
	entry := server.Model(api)
	entry.ContextWindow = 0
	return server, entry
}

func TestNoRequestOutgrowsTheWindowThatOllamaKeeps(t *testing.T) {
	const window, reads = 12_000, 8
	for _, api := range modeltest.APIs {
		var steps, largest atomic.Int64
		_, entry := ollama(t, api, window, func(request providers.Request) scripted.Reply {
			tokens := request.Tokens()
			largest.Store(max(largest.Load(), int64(tokens)))
			if len(request.Tools) == 0 || steps.Add(1) > reads {
				return scripted.Say("done")
			}
			return scripted.Call("read_file", fmt.Sprintf(`{"path":"%d"}`, steps.Load()))
		})
		p := newProject(t)
		for i := range reads {
			p.write(fmt.Sprint(i+1), strings.Repeat(fmt.Sprintln("some words in a line of the file", i), 200))
		}
		var events []zettcode.Event
		told := 0
		for event, err := range p.open(zettcode.WithModels(entry)).Stream(t.Context(), "read them") {
			check(t, err)
			if notice, ok := event.(messages.Notice); ok && strings.Contains(notice.Text, "keeps only 12000 tokens") {
				told++
				equal(t, "steps before the notice", strings.Contains(outline(events), "tool_finished"), false)
			}
			events = append(events, event)
		}
		holds(t, outline(events), "compacted")
		equal(t, "notices, and whether all fitted", fmt.Sprint(told, largest.Load() < window), "1 true")
	}
}

func TestAReplyToARequestThatOllamaCutIsNotActedOn(t *testing.T) {
	write := scripted.Call("write_file", `{"path":"f","content":"text"}`)
	server, entry := ollama(t, modeltest.Chat, 4096, scripted.New(write, write, scripted.Say("done"), scripted.Say("done")).Next)
	p, prompt := newProject(t), strings.Repeat("many words ", 2000)
	client := p.open(zettcode.WithModels(entry))
	_, err := client.Prompt(t.Context(), prompt)
	holds(t, fmt.Sprint(err), "keeps only 4096", "OLLAMA_CONTEXT_LENGTH")
	equal(t, "the file", p.read("f"), "")

	server.KeepLikeOllama(64_000)
	must(must(client.NewSession()).Prompt(t.Context(), prompt))
	equal(t, "the file, once the server keeps more", p.read("f"), "text")
}

func TestACheckFindsTheWindowOrAsksForIt(t *testing.T) {
	for window, want := range map[int]string{
		1024:   "false 1024 .* keeps only 1024",
		8192:   "true 8192 .* too few",
		32_768: "true 32768 answered [^|]*\\|$",
		0:      "true 0 .* does not say",
	} {
		_, entry := ollama(t, modeltest.Chat, window, scripted.New().Next)
		row := zettcode.CheckModel(t.Context(), entry)
		if got := fmt.Sprint(row.OK, " ", row.ContextWindow, " ", row.Detail, "|", row.Warning); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	_, entry := ollama(t, modeltest.Chat, 32_768, scripted.New().Next)
	holds(t, must(newProject(t).open(zettcode.WithModels(entry)).CheckModels(t.Context()))[0].Warning, "keeps only 32768 tokens, and context_window is 128000")
}
