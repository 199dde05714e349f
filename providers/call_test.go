package providers_test

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

func repaired(t testing.TB, cache *providers.Cache, stored messageList) messageList {
	model := scripted.New(scripted.Say("ok"))
	mustCall(t, model, providers.Request{Tools: someTools, Messages: stored, Cache: cache})
	return model.Requests()[0].Messages
}

func TestHistoryIsRepaired(t *testing.T) {
	text, thought := messages.Text, messages.Part{Kind: messages.PartReasoning, Text: "hm"}
	aborted := assistant(text("half"))
	aborted.Kind = messages.KindAborted
	for name, c := range map[string]struct {
		stored messageList
		want   string
	}{
		"results in call order, before a note": {
			messageList{assistant(callPart("a", "{}"), callPart("b", "{}")), result("b", text("2")), user("note"), result("a", text("1"))},
			"assistant read#a{} read#b{} | tool#a 1 | tool#b 2 | user note"},
		"missing result": {
			messageList{assistant(callPart("a", "{}")), user("go on")},
			"assistant read#a{} | tool#a " + messages.Unanswered + " | user go on"},
		"orphan, repeated and empty results": {
			messageList{result("x", text("lost")), assistant(callPart("a", "{}")), result("a", text(" ")), result("a", text("again"))},
			"assistant read#a{} | tool#a (no output)"},
		"replies that say nothing": {
			messageList{user("hi"), aborted, assistant(), assistant(text("\n")), assistant(thought), user(" "), assistant(thought, text(""), text("yes"), thought)},
			"user hi | assistant <reasoninghm> yes"},
		"empty and repeated ids": {
			messageList{assistant(callPart("", "")), result("", text("1")), assistant(callPart("a", "[]"), callPart("a", `{"p":`)), result("a", text("2")), result("a", text("3"))},
			"assistant read#call_0{} | tool#call_0 1 | assistant read#a{} read#call_2{} | tool#a 2 | tool#call_2 3"},
	} {
		t.Run(name, func(t *testing.T) {
			before := outline(c.stored...)
			equal(t, outline(repaired(t, nil, c.stored)...), c.want)
			equal(t, outline(c.stored...), before)
		})
	}
}

func TestLateResultReplacesTheMadeUpOne(t *testing.T) {
	cache, stored := new(providers.Cache), messageList{assistant(callPart("a", "{}"))}
	repaired(t, cache, stored)
	equal(t, outline(repaired(t, cache, append(stored, result("a", messages.Text("late"))))...), "assistant read#a{} | tool#a late")
}

func TestCacheNoticesAMessageThatWasReplacedInPlace(t *testing.T) {
	cache, stored := new(providers.Cache), messageList{user("one"), user("two")}
	repaired(t, cache, stored)
	stored[0] = user("summary")
	equal(t, outline(repaired(t, cache, stored)...), "user summary | user two")
}

func TestArgumentsAreAlwaysAnObject(t *testing.T) {
	for _, c := range []struct {
		written       string
		stop          messages.Stop
		want, invalid string
	}{
		{"", "", "{}", ""},
		{"null", "", "{}", ""},
		{` { "b" : "a \u0026 b", "a": 12345678901234567890 } `, "", `{"b":"a & b","a":12345678901234567890}`, ""},
		{`{"a":"\ud83d` + " \xff" + `"}`, "", "{\"a\":\"\uFFFD \uFFFD\"}", ""},
		{`{"path":"a`, messages.StopLength, "{}", "output limit"},
		{"", messages.StopLength, "{}", "output limit"},
		{`{"path":"a"}`, messages.StopLength, `{"path":"a"}`, ""},
		{`{path: 1}`, "", "{}", "{path: 1}"},
		{`["a"]`, "", "{}", "not one JSON object"},
		{`{"a":"` + strings.Repeat("😀", 100), "", "{}", "😀…"},
	} {
		script := scripted.Call("read", c.written)
		script.Stop = c.stop
		got := mustCall(t, scripted.New(script), providers.Request{Tools: someTools}).Message.Calls()[0]
		equal(t, string(got.Arguments), c.want)
		equal(t, got.Invalid != "", c.invalid != "")
		contains(t, got.Invalid, c.invalid)
	}
}

func FuzzArguments(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":"\n<\u2028"}],"":null}`, `{"a":"\ud83d\ude00\ud83d"}`, "{\"\xff\":1e999}", `{"a`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		reply := mustCall(t, scripted.New(scripted.Call("read", written)), providers.Request{Tools: someTools}).Message
		got := reply.Calls()[0]
		if !json.Valid(got.Arguments) || got.Arguments[0] != '{' || !utf8.Valid(got.Arguments) || !utf8.ValidString(got.Invalid) {
			t.Fatalf("got %q, %q", got.Arguments, got.Invalid)
		}
		var before, after map[string]any
		if json.Unmarshal([]byte(written), &before) == nil && before != nil && (json.Unmarshal(got.Arguments, &after) != nil || !reflect.DeepEqual(before, after)) {
			t.Fatalf("the meaning changed: %q", got.Arguments)
		}
		equal(t, outline(repaired(t, nil, resumed(t, messageList{reply}))[0]), outline(reply))
	})
}

func TestCallsGetNamesAndUnusedIDs(t *testing.T) {
	script := scripted.Reply{Calls: []messages.ToolCall{{ID: "old", Name: "read"}, {ID: "new", Name: "read"}, {ID: "new", Name: "read"}, {}}}
	calls := mustCall(t, scripted.New(script), providers.Request{Tools: someTools, Messages: messageList{assistant(callPart("old", "{}"))}}).Message.Calls()
	seen := map[string]bool{"": true, "old": true}
	for _, c := range calls {
		equal(t, seen[c.ID], false)
		seen[c.ID] = true
	}
	equal(t, calls[1].ID, "new")
	equal(t, calls[3].Name, "unnamed")
	contains(t, calls[3].Invalid, "names no tool")
}

func TestRetries(t *testing.T) {
	fail := func(kind providers.ErrorKind, after time.Duration) scripted.Reply {
		return scripted.Reply{Text: "half", Err: &providers.Error{Kind: kind, Message: "No.", RetryAfter: after}}
	}
	for name, c := range map[string]struct {
		reply       scripted.Reply
		attempts    int
		least, most time.Duration
		message     string
	}{
		"transient":       {fail(providers.KindTransient, 0), 6, 15 * time.Second, 20 * time.Second, "Gave up after 6 attempts"},
		"rate limit":      {fail(providers.KindRateLimit, 0), 6, time.Minute, 80 * time.Second, "Gave up"},
		"retry after":     {fail(providers.KindRateLimit, 7*time.Second), 6, 35 * time.Second, 35 * time.Second, "Gave up"},
		"retry in a day":  {fail(providers.KindRateLimit, 24*time.Hour), 1, 0, 0, "wait of 24h"},
		"quota":           {fail(providers.KindQuota, 0), 1, 0, 0, "No."},
		"key":             {fail(providers.KindAuth, 0), 1, 0, 0, "No."},
		"overflow":        {fail(providers.KindOverflow, 0), 1, 0, 0, "No."},
		"other error":     {scripted.Reply{Err: errors.New("broken")}, 1, 0, 0, "broken"},
		"empty":           {scripted.Reply{}, 3, time.Second, 2 * time.Second, "empty reply"},
		"blank reasoning": {scripted.Reply{Reasoning: "hm", Text: " \n"}, 3, time.Second, 2 * time.Second, "empty reply"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				attempts, start := 0, time.Now()
				o := call(t, scripted.Func(func(providers.Request) scripted.Reply { attempts++; return c.reply }), providers.Request{})
				equal(t, attempts, c.attempts)
				equal(t, len(o.retries), c.attempts-1)
				contains(t, o.err.Error(), c.message)
				equal(t, o.Message.Text(), strings.TrimSpace(c.reply.Text))
				if took := time.Since(start); took < c.least || took > c.most {
					t.Errorf("waited %s", took)
				}
			})
		})
	}
}

func TestEmptyReplyWithAReasonIsReturned(t *testing.T) {
	for _, stop := range []messages.Stop{messages.StopLength, messages.StopRefused} {
		equal(t, mustCall(t, scripted.New(scripted.Reply{Reasoning: "hm", Stop: stop}), providers.Request{Tools: someTools}).Stop, stop)
	}
}

func TestCancelEndsTheWaitAndTheWithdrawnTextStaysAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		model := scripted.New(scripted.Reply{Text: "half", Err: &providers.Error{Kind: providers.KindRateLimit, RetryAfter: time.Minute}})
		reply, err := providers.Call(ctx, model, providers.Request{Tools: someTools}, nil)
		equal(t, err, context.DeadlineExceeded)
		equal(t, time.Since(start), time.Second)
		equal(t, reply.Message.Text(), "")
	})
}

func TestLowCountWarnsOncePerConversation(t *testing.T) {
	request := providers.Request{Messages: messageList{user(strings.Repeat("word ", 10_000))}, Cache: new(providers.Cache)}
	for _, c := range []struct{ counted, notices int }{{0, 0}, {10_000, 0}, {4096, 1}, {4096, 0}} {
		model := scripted.Func(func(providers.Request) scripted.Reply {
			return scripted.Reply{Text: "ok", Usage: messages.Usage{InputTokens: c.counted}}
		})
		equal(t, len(mustCall(t, model, request).notices), c.notices)
	}
}
