package transcript

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

func of(events ...messages.Event) *Transcript {
	t := New(1 << 20)
	for _, event := range events {
		t.Apply(event)
	}
	return t
}

func show(t *Transcript, width, height int) string {
	var rows []string
	for _, line := range t.View(width, height) {
		rows = append(rows, strings.TrimRight(line.String(), " "))
	}
	return strings.Join(rows, "\n")
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func said(words string) messages.Event {
	return messages.Prompted{Message: messages.User(messages.Text(words))}
}

func started(id string) messages.Event {
	return messages.ToolStarted{Call: &messages.ToolCall{ID: id, Action: messages.Action{Kind: messages.ToolExecute, Doing: "Running", Done: "Ran", Subject: id}}}
}

func finished(id, output string, display messages.Display) messages.Event {
	return messages.ToolFinished{ToolResult: &messages.ToolResult{CallID: id, Display: display}, Text: output}
}

func TestOutputIsLiveThenPreviewedAndOpensOnAClick(t *testing.T) {
	const output = "1\n2\n3\n4\n5\n6\n7\n"
	tr := of(started("seq"), messages.ToolProgress{CallID: "seq", Tail: output})
	expect(t, show(tr, 40, 20), "○ Running seq\n  │ 3\n  │ 4\n  │ 5\n  │ 6\n  │ 7")
	tr.Apply(finished("seq", output, messages.Display{Summary: "exit 0"}))
	expect(t, show(tr, 40, 20), "● Ran seq · exit 0\n  │ 1\n  │ 2\n  │ 3\n  │ 4\n  │ 5\n  │ … 2 more lines · click to expand")
	tr.Click(6)
	expect(t, show(tr, 40, 20), "● Ran seq · exit 0\n  │ 1\n  │ 2\n  │ 3\n  │ 4\n  │ 5\n  │ 6\n  │ 7")
}

func TestRowsWithoutOutputHaveNoGap(t *testing.T) {
	quiet := messages.Display{Quiet: true}
	tr := of(started("a"), started("b"), started("c"))
	show(tr, 40, 20)
	tr.Apply(finished("c", "hidden", quiet))
	tr.Apply(finished("a", "hidden", quiet))
	tr.Apply(finished("b", "shown", messages.Display{}))
	expect(t, show(tr, 40, 20), "● Ran a\n● Ran b\n  │ shown\n\n● Ran c")
}

func TestJSONResultBecomesAnOutline(t *testing.T) {
	tr := of(started("api"), finished("api", `{"name":"a: \"b\"","tags":["x,"],"size":{"rows":2}}`, messages.Display{}))
	expect(t, show(tr, 40, 20), "● Ran api\n  │ name: a: \"b\"\n  │ tags:\n  │   x,\n  │ size:\n  │   rows: 2")
}

func TestDiffHasNumbersAndFills(t *testing.T) {
	tr := of(started("a.sql"), finished("a.sql", "ok", messages.Display{Diff: "--- a\n+++ b\n@@ -8,2 +8,2 @@\n same\n--- old\n+new\n@@ -20 +20,2 @@\n+last\n\\ No newline at end of file\n"}))
	expect(t, show(tr, 40, 20), "● Ran a.sql\n    8   same\n    9 - -- old\n    9 + new\n    ⋮\n   20 + last")
	if lines := tr.View(40, 20); lines[2][1].Style.Bg != theme.SurfaceRemoved || lines[3][1].Style.Bg != theme.SurfaceAdded {
		t.Errorf("wrong fills: %#v", lines[2:4])
	}
}

func TestRefusedCallIsNotCalledDone(t *testing.T) {
	tr := of(started("rm"), messages.ToolFinished{ToolResult: &messages.ToolResult{CallID: "rm", IsError: true}, Text: "Denied."})
	expect(t, show(tr, 40, 20), "✗ Run rm\n  │ Denied.")
}

func TestAnApprovalMarksOnlyTheCallThatWaitsForIt(t *testing.T) {
	task := &messages.ToolCall{ID: "task", Action: messages.Action{Kind: messages.ToolSubagent, Doing: "Delegating", Subject: "Audit"}}
	tr := of(started("make"), messages.ToolStarted{Call: task}, messages.SubagentUpdated{CallID: "task", SessionID: "child", Activity: "Running rm"})
	ask := func(approval messages.Approval, subagent string) {
		t.Helper()
		tr.Apply(messages.ApprovalRequested{Approval: approval})
		expect(t, show(tr, 38, 20), "○ Running make\n\n○ Delegating 1 task\n  ○ Audit  "+subagent)
		tr.Apply(messages.RequestResolved{Response: messages.Response{ID: approval.ID}})
	}
	ask(messages.Approval{ID: "1", CallID: "make", Agent: "Audit"}, "waiting for approval")
	ask(messages.Approval{ID: "2", CallID: "make", Host: "a.test"}, "Running rm")
}

func TestChangesShowOddNamesAndWhatIsLeftOut(t *testing.T) {
	c := NewChanges(`diff --git "a/x\n b/y" "b/x\n b/y"` + "\ndeleted file mode 100644\n--- a\n+++ /dev/null\n@@ -1 +0,0 @@\n-diff --git a b\n" +
		"diff --git a/分 页.png b/分 页.png\nBinary files differ\n\\ The rest of the diff is not shown\n")
	expect(t, show(c.Transcript, 40, 20), "▾ x␊ b/y · deleted -1\n 1 - diff --git a b\n\n▾ 分 页.png\n ⋮   Binary files differ\n ⋮   The rest of the diff is not shown")
}

func TestThinkingIsOneLineUntilOpened(t *testing.T) {
	tr := of(messages.ReasoningDelta{Text: "first\nsec"}, messages.ReasoningDelta{Text: "ond\n"})
	expect(t, show(tr, 40, 20), "▸ Thinking  second")
	tr.Apply(messages.TextDelta{Text: "answer"})
	tr.ToggleThinking()
	expect(t, show(tr, 40, 20), "▾ Thought\n  │ first\n  │ second\n\n  answer")
}

func TestRetryWithdrawsOnlyTheReplyInFlight(t *testing.T) {
	tr := of(messages.TextDelta{Text: "kept"}, messages.Replied{}, messages.ReasoningDelta{Text: "hm"}, messages.TextDelta{Text: "half"}, messages.Notice{Text: "note"})
	show(tr, 40, 20)
	tr.Apply(messages.Retrying{})
	tr.Apply(messages.TextDelta{Text: "whole"})
	expect(t, show(tr, 40, 20), "  kept\n\n· note\n\n  whole")
}

func TestHugePromptIsFolded(t *testing.T) {
	got := show(of(said(strings.Repeat("line\n", 100_000))), 50, 40)
	expect(t, got, "› line\n"+strings.Repeat("  line\n", 11)+"  … 99988 more lines · click to expand")
}

func conversation(turns int) *Transcript {
	tr := New(1 << 20)
	for i := range turns {
		tr.Apply(said(fmt.Sprint("question ", i)))
		tr.Apply(messages.TextDelta{Text: fmt.Sprintf("answer %d %s", i, strings.Repeat("and **so** on ", 20))})
		tr.Apply(messages.Replied{})
	}
	return tr
}

func TestPlaceHoldsThroughStreamingAndResizing(t *testing.T) {
	tr := conversation(50)
	for !strings.HasPrefix(show(tr, 60, 10), "› question 40") {
		tr.Scroll(-1)
	}
	for _, width := range []int{30, 100, 60} {
		tr.Apply(messages.TextDelta{Text: "more\n\n"})
		if got := show(tr, width, 10); !strings.Contains(got[:20], "› question 40") || !tr.Scrolled() {
			t.Fatalf("at width %d:\n%s", width, got)
		}
	}
	tr.Scroll(1000)
	if got := show(tr, 60, 10); tr.Scrolled() || !strings.HasSuffix(got, "more") || strings.Count(got, "\n") != 9 {
		t.Errorf("not back at the end:\n%s", got)
	}
}

func TestOnlyWhatIsVisibleIsLaidOut(t *testing.T) {
	tr := conversation(5000)
	tr.View(80, 20)
	for _, s := range tr.slots[:len(tr.slots)-10] {
		if len(s.cache) > 0 {
			t.Fatalf("entry %d was laid out", s.index)
		}
	}
}

func TestOldestEntriesAreDroppedOnceTheyHaveEnded(t *testing.T) {
	tr := New(2)
	tr.Apply(started("slow"))
	for _, words := range []string{"a", "b", "c"} {
		tr.Apply(said(words))
	}
	if shown := show(tr, 20, 10); !strings.Contains(shown, "Running slow") {
		t.Errorf("the running call is gone:\n%s", shown)
	}
	tr.Apply(finished("slow", "", messages.Display{}))
	tr.Apply(said("d"))
	tr.Top()
	expect(t, show(tr, 30, 10), "› c\n\n› d")
}

func TestSelectionStaysWithItsTextWhenTheViewMoves(t *testing.T) {
	tr := of(messages.TextDelta{Text: "one\ntwo\nthree\nfour\nfive"})
	tr.View(20, 2)
	tr.Anchor(4, 1)
	tr.Scroll(-2)
	tr.View(20, 2)
	tr.Extend(3, 0)
	expect(t, tr.Selected(), "wo\nthree\nfour\nfiv")
}

func TestAnyWidthIsSafe(t *testing.T) {
	const odd = "a\t分页👨‍👩‍👧🇯🇵\x1b[2J"
	tr := of(said(odd), messages.ReasoningDelta{Text: odd}, messages.TextDelta{Text: "- > " + odd + "\n\n|a|b|\n|-|-|\n|" + odd + "|c|\n```go\n" + odd},
		started(odd), finished(odd, odd, messages.Display{Diff: "@@ -1 +1 @@\n+" + odd}), started("b"), finished("b", odd, messages.Display{}), messages.Notice{Text: odd},
		messages.ToolStarted{Call: &messages.ToolCall{ID: "t", Action: messages.Action{Kind: messages.ToolSubagent, Subject: odd}}}, finished("t", odd, messages.Display{}),
		messages.Prompted{Message: &messages.Message{From: &messages.Sender{Handle: odd}, Parts: []messages.Part{{}, messages.Text(odd)}}})
	for width := 0; width <= 20; width++ {
		for _, line := range tr.View(width, 500) {
			if strings.Contains(line.String(), "\x1b") || line.Width() > max(width, 10) {
				t.Fatalf("at width %d: %q", width, line)
			}
		}
		tr.ToggleThinking()
		tr.ToggleOutput()
	}
}

var shown []text.Line

func BenchmarkFrame(b *testing.B) {
	for _, entries := range []int{10, 10_000} {
		tr := conversation(entries / 2)
		b.Run(fmt.Sprint("still/", entries), func(b *testing.B) {
			for b.Loop() {
				shown = tr.View(120, 30)
			}
		})
		b.Run(fmt.Sprint("resized/", entries), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				shown = tr.View(120-i%2, 30)
			}
		})
	}
}

func TestFastCodeIsColouredInTheEnd(t *testing.T) {
	coloured := func(tr *Transcript) bool {
		return slices.ContainsFunc(slices.Concat(tr.View(40, 10)...), func(s text.Span) bool { return s.Style.Fg == theme.CodeKeyword })
	}
	if !coloured(of(messages.TextDelta{Text: "```go\nreturn\n"})) {
		t.Error("open code is plain")
	}
	tr := of(messages.TextDelta{Text: "```go\n" + strings.Repeat("return\n", 1000) + "```\n\nend"})
	if coloured(tr) {
		t.Error("rushing code is coloured")
	}
	tr.Apply(messages.Replied{})
	if !coloured(tr) {
		t.Error("it stayed plain")
	}
}

func FuzzChanges(f *testing.F) {
	f.Add("diff --git a/x b/x\nnew file mode 100644\n--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+x\n")
	f.Fuzz(func(t *testing.T, unified string) {
		if c := NewChanges(unified); len(c.Files) > 0 {
			c.Skip(1)
			if strings.Contains(show(c.Transcript, 30, 5), "\x1b") {
				t.Error("a control character is shown")
			}
			c.Toggle()
		}
	})
}

func TestADiffOfSeveralFilesNamesEachOne(t *testing.T) {
	const small = "diff --git a/b.go b/b.go\nrename from a.go\n@@ -1,2 +1,2 @@\n same\n-old\n+new\ndiff --git a/c d b/c d\ndeleted file\n"
	const shown = "  b.go · moved from a.go +1 -1\n   1   same\n   2 - old\n   2 + new\n  c d · deleted"
	expect(t, show(of(started("a"), finished("a", "", messages.Display{Diff: small})), 60, 40), "● Ran a\n"+shown)

	long := "diff --git a/long b/long\nnew file\n@@ -0,0 +1,50 @@\n" + strings.Repeat("+x\n", 50)
	expect(t, show(of(started("a"), finished("a", "", messages.Display{Diff: long + small})), 60, 40), "● Ran a\n"+
		"  long · new +50\n    1 + x\n    2 + x\n    3 + x\n    4 + x\n"+
		"  b.go · moved from a.go +1 -1\n    2 - old\n    2 + new\n  c d · deleted\n  … 47 more lines · click to expand")
}

func TestProblemsStandUnderAnyBodyOnce(t *testing.T) {
	const problems = "New problems:\na.go:1: no x"
	const shown = "  │ New problems:\n  │ a.go:1: no x"
	for want, display := range map[string]messages.Display{"   1 + x\n": {Diff: "@@ -0,0 +1 @@\n+x\n", Quiet: true}, "": {Quiet: true}, "  │ ok\n": {}} {
		display.Problems = problems
		tr := of(started("a"), finished("a", "ok\n\n"+problems, display))
		expect(t, show(tr, 40, 20), "● Ran a\n"+want+shown)
		tr.ToggleOutput()
		expect(t, show(tr, 40, 20), "● Ran a\n"+want+shown)
	}
}

func TestALongTodoListShowsWhereTheWorkStands(t *testing.T) {
	list := make([]messages.Todo, 100)
	for i := range list {
		list[i] = messages.Todo{Content: fmt.Sprint("step ", i), Status: messages.TodoPending}
		if i < 50 {
			list[i].Status = messages.TodoCompleted
		}
	}
	tr := of(started("a"), finished("a", "", messages.Display{Todos: &list}))
	rows := strings.Split(show(tr, 40, 200), "\n")
	expect(t, rows[1]+rows[3]+rows[len(rows)-1], "  ✓ step 48  ○ step 50  … 88 more todos · click to expand")
	tr.ToggleOutput()
	expect(t, fmt.Sprint(strings.Count(show(tr, 40, 200), "step")), "100")
}
