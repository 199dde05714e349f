package zettcode_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

const unchanged = "are unchanged since"

// reader is a model that calls read_file with its prompt as the arguments, and answers with the result.
func reader(request providers.Request) scripted.Reply {
	switch last := request.Messages[len(request.Messages)-1]; {
	case len(request.Tools) == 0:
		return scripted.Say("a summary")
	case last.Role == messages.RoleTool:
		return scripted.Say(last.Text()[:min(len(last.Text()), 100)])
	}
	prompts := wholeText(request)
	return scripted.Call("read_file", prompts[strings.LastIndexByte(prompts, '{'):strings.LastIndexByte(prompts, '}')+1])
}

func longFile(lines int) string {
	return strings.Repeat("a line with some forty bytes of its text\n", lines)
}

func TestLinesThatTheModelStillSeesAreNotRepeated(t *testing.T) {
	p := newProject(t)
	p.write("f", longFile(100))
	client := p.open(with(scripted.Func(reader)))
	session := client.Session()
	read := func(what string, first, count int, repeated bool) {
		t.Helper()
		text := must(session.Prompt(t.Context(), fmt.Sprintf(`{"path":"f","start_line":%d,"line_count":%d}`, first, count))).Text
		equal(t, what+" is repeated", strings.HasPrefix(text, fmt.Sprint(first, "\t")), repeated)
		equal(t, what+" gets the note", strings.Contains(text, unchanged), !repeated)
	}
	holds(t, must(session.Aside(t.Context(), `{"path":"f"}`)).Text, "1\ta line")
	read("what only a side question read", 1, 100, true)
	read("a part", 11, 20, false)
	read("another part", 51, 20, false)
	read("a part that the model insists on", 11, 20, true)

	must(session.Rewind(t.Context(), zettcode.RewindOptions{Before: must(session.Turns(t.Context()))[0].Seq, KeepFiles: true}))
	read("what a rewind took back", 1, 100, true)
	holds(t, must(session.Aside(t.Context(), `{"path":"f"}`)).Text, "1\ta line")

	id := session.ID()
	check(t, client.Close())
	session = p.open(with(scripted.Func(reader)), zettcode.WithResume(id)).Session()
	p.write("f", longFile(99)+"changed\n")
	read("an unchanged part, after a resume", 1, 20, false)
	read("a changed part", 81, 20, true)
	p.write("f", longFile(100))
	read("a part that has changed back", 81, 20, true)
	p.write("f", longFile(95))
	read("a part that has lost its end", 81, 20, true)
	read("a part before the end", 61, 20, false)
	read("a new part", 76, 15, true)
	p.write("f", longFile(90))
	read("a part that has become the end", 76, 15, true)
}

func TestInsistingOnLinesIsNoLoop(t *testing.T) {
	p := newProject(t)
	p.write("f", longFile(100))
	read := scripted.Call("read_file", `{"path":"f"}`)
	model := scripted.New(read, read, read, scripted.Say("ok"))
	must(p.open(with(model)).Prompt(t.Context(), "go"))
	lacks(t, wholeText(lastRequest(model)), "the same calls")

	var requests atomic.Int64
	_, err := p.open(with(looping(&requests, read))).Prompt(t.Context(), "go")
	holds(t, fmt.Sprint(err), "the same calls")
	equal(t, "requests", requests.Load(), 11)
}

func TestACompactionLeavesNoReferenceToWhatItDropped(t *testing.T) {
	p := newProject(t)
	p.write("f", longFile(500))
	read := scripted.Call("read_file", `{"path":"f"}`)
	steps, results := []scripted.Reply{read, read, overflow, read, scripted.Say("ok")}, []string{}
	model := scripted.Func(func(request providers.Request) scripted.Reply {
		if len(request.Tools) == 0 {
			return scripted.Say("a summary")
		}
		results = append(results, strings.Join(texts(request, messages.RoleTool), ""))
		return steps[len(results)-1]
	})
	must(p.open(with(model)).Prompt(t.Context(), "go"))
	holds(t, results[2], unchanged)
	holds(t, results[3], "the compaction has dropped their earlier copy")
	holds(t, results[4], "1\ta line")
	equal(t, "the note is left", strings.Contains(results[3]+results[4], unchanged), false)
}

func TestWhatWasCutOrOnlyTheParentReadIsRepeated(t *testing.T) {
	p := newProject(t)
	p.write("f", longFile(1000))
	middle := scripted.Call("read_file", `{"path":"f","start_line":490,"line_count":20}`)
	model := scripted.New(scripted.Call("read_file", `{"path":"f"}`), middle, scripted.Say("ok"))
	must(p.open(window(20_000, model)).Prompt(t.Context(), "go"))
	results := texts(lastRequest(model), messages.RoleTool)
	holds(t, results[0], "cut to fit")
	holds(t, results[1], "500\ta line")

	parent := cast(map[string][]scripted.Reply{"go": {middle, delegate("", "child")}, "child": {middle, middle}})
	told := must(p.open(with(parent)).Prompt(t.Context(), "go")).Text
	equal(t, "copies", strings.Count(told, "500\ta line"), 2)
	holds(t, told, unchanged)
}
