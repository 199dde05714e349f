//go:build unix

package view

import (
	"fmt"
	"image"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/testkit/termtest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

const stillScreen = "reduced_motion = true\n[statusline]\nspeed = false\n"

func TestLayoutAtThreeSizes(t *testing.T) {
	for _, size := range []image.Point{{120, 40}, {80, 24}, {40, 10}} {
		name := fmt.Sprintf("%dx%d", size.X, size.Y)
		t.Run(name, func(t *testing.T) {
			edit := scripted.Call("edit_file", `{"path":"app.py","edits":[{"old_text":"ALL","new_text":"ALL[:limit]"}]}`)
			edit.Reasoning = "The handler returns everything."
			answer := scripted.Say("## Done\n\n- `limit` is new\n\n| 参数 | Default |\n|---|--:|\n| 分页 | 20 |\n\n```py\nusers()\n```")
			answer.Usage = messages.Usage{InputTokens: 12_300, CacheReadTokens: 8758, OutputTokens: 900}
			u := prepare(t, stillScreen, edit, shell("seq 7"), answer)
			u.width, u.height = size.X, size.Y
			u.snapshot("welcome-"+name, u.open().see("ready", "commands"))
			u.press("/title Paging", enter).until(func(*termtest.Screen) bool { return strings.Contains(u.Output(), "· Paging") })
			u.press("给 GET /users 加上分页", enter).see("Run this command?")
			u.press("y").see("ready", "users()")
			u.snapshot("answer-"+name, u.press("/model", enter).see("✓ demo", "ready"))
			u.snapshot("conversation-"+name, u.press(esc).see("!✓ demo"))
		})
	}
}

func TestWindowTitleFollowsTheSession(t *testing.T) {
	u := start(t, "", scripted.Say("hello"))
	titled := func(title string) {
		u.until(func(*termtest.Screen) bool {
			output := u.Output()
			return strings.HasPrefix(output[strings.LastIndex(output, "\x1b]2;")+1:], "]2;◈ zettcode · "+title+"\x1b\\")
		})
	}
	titled("New session")
	u.press("hi", enter).see("ready  " + scripted.SideText)
	titled(scripted.SideText)
	u.press("/title Costs $<9999999>", enter)
	titled("Costs $ <9999999>")
	u.press("/new", enter).see("!hello")
	titled("New session")
	u.press("/resume", enter).see("Costs", "just now")
	u.press(enter).see("hello")
	titled("Costs $ <9999999>")
}

func TestHeaderKeepsTheEndOfThePath(t *testing.T) {
	for width, want := range map[int]string{30: "/srv/work/projects/api", 15: "…/projects/api", 6: "…/api", 3: ""} {
		if got := shortPath("/srv/work/projects/api", width); got != want {
			t.Errorf("at %d: got %q, want %q", width, got, want)
		}
	}
}

func TestStatusLineHasTheProvidersCountsAlsoAfterAResume(t *testing.T) {
	u := prepare(t, "", scripted.Reply{Text: "hello", Usage: messages.Usage{InputTokens: 18_400, CacheReadTokens: 13_100, OutputTokens: 900}})
	u.width = 120
	u.open().see("● ready  New session", "^C stop  ^D exit", "!↑")
	u.press("hi", enter).see("● ready", "↑18.4k ↓900 · 71.2% cached", "tok/s · ctx 1")
	stdout, _ := u.quit()
	_, id, _ := strings.Cut(strings.TrimSpace(stdout), "zettcode -r ")
	u.options = append(u.options, zettcode.WithResume(id))
	u.open().see("› hi", "hello", "↑18.4k ↓900 · 71.2% cached")
}

func TestThinkingOpensWithCtrlTOrAClick(t *testing.T) {
	u := start(t, "", scripted.Reply{Reasoning: "first idea\nsecond idea", Text: "hello"})
	u.press("hi", enter).see("▸ Thought", "hello", "!first idea")
	u.press(ctrl('t')).see("▾ Thought", "first idea")
	u.press(termtest.Click(u.find("▾ Thought"))).see("▸ Thought", "!first idea")
}

func TestScrollingShowsTheWayBack(t *testing.T) {
	const badge = "↓ back to bottom"
	u := start(t, "[transcript]\nmouse_scroll_speed = 2.5", scripted.Say("top\n"+strings.Repeat("line\n", 40)+"end 3\nend 2\nend 1"))
	u.press("hi", enter).see("end 1", "ready", "!"+badge)
	u.press(termtest.PageUp, termtest.PageUp).see("top", badge, "!end 1")
	u.press(esc).see("end 1", "!"+badge)
	u.press(termtest.WheelUp(image.Pt(5, 5))).see("end 3", "!end 2", badge)
	u.press(termtest.Click(u.find(badge))).see("end 1", "!"+badge)
	u.press(termtest.PageUp).see(badge)
	u.press(termtest.PageDown).see("end 1", "!"+badge)
}

func TestSteeringWaitsInAListOfEight(t *testing.T) {
	first, release := held(scripted.Say("working"))
	u := prepare(t, stillScreen, first, scripted.Say("noted"))
	u.height = 34
	u.open().see("ready")
	u.press("go", enter).see("working", "✦ running", "Tip: ")
	for i := 1; i <= 9; i++ {
		u.press(fmt.Sprint("hint ", i), enter)
	}
	u.snapshot("steering", u.see("↳ steering  hint 8", "✗", "│ › hint 9"))
	release()
	u.see("noted", "› hint 8", "!↳ steering", "│ › hint 9")
	u.has(u.sent(), "hint 1", "hint 8", "!hint 9")
}

func TestCtrlCStopsThenClears(t *testing.T) {
	endless, _ := held(scripted.Say("working"))
	u := start(t, "[transcript]\ntips = false", endless)
	u.press("go", enter).see("working", "!Tip: ")
	u.press("unread", enter, "/btw why", enter, "/new", enter).see("↳ steering", "↳ btw  why", "has to wait", "› /new")
	u.press(ctrl('c')).see("Stopped.", "● ready", "│ › unread", "│   /btw why", "│   /new", "!↳")
	u.press(ctrl('c')).see("!unread")
	u.press(ctrl('_')).see("│ › unread")
}

func TestAsideWaitsIsTintedAndIsForgotten(t *testing.T) {
	first, release := held(scripted.Say("main answer"))
	u := start(t, "", first, scripted.Say("side answer"), scripted.Say("last answer"))
	u.press("go", enter).see("main answer")
	u.press("/btw what is it", enter).see("↳ btw  what is it")
	release()
	u.see("side answer", "ready", "!↳")
	u.press("next", enter).see("last answer", "ready")
	u.has(u.sent(), "main answer", "!what is it", "!side answer")
	u.press("/export out.md", enter).see("Exported to")
	u.has(u.read("out.md"), "main answer", "!side answer")

	_, _ = u.quit()
	u.options = append(u.options, zettcode.WithContinue())
	s := u.open().see("btw › what is it", "last answer")
	if tint := style(s, "btw ›").Bg; tint == nil || tint != style(s, "side answer").Bg || tint == style(s, "next").Bg || style(s, "last answer").Bg != nil {
		t.Error("the aside has no fill of its own")
	}
}

func TestOwnCommandShowsLiveOutput(t *testing.T) {
	u := start(t, "")
	u.press("!echo early; until [ -e go ]; do sleep 0.02; done").see("shell")
	u.press(enter).see("○ Running echo early", "│ early", "✦ Running echo")
	u.write("go", "")
	u.see("● Ran echo early", "│ early", "ready")
}

func TestRetryCountsDownAndWithdrawsThePartialText(t *testing.T) {
	u := start(t, "", scripted.Reply{Text: "half an", Err: fmt.Errorf("cut")}, scripted.Say("whole answer"),
		scripted.Reply{Err: &providers.Error{Kind: providers.KindAuth, Status: 401, Message: "bad key"}})
	u.press("go", enter).see("whole answer", "ready", "!half an")
	u.press("again", enter).see("✗", "bad key", "ready")
	u.has(u.Output(), "Retrying")
}

func TestTodosStayInSight(t *testing.T) {
	u := start(t, "[harness]\ntodowrite = true", scripted.Call("todo_write", `{"todos":[{"content":"Read","status":"completed"},{"content":"Edit","status":"in_progress"}]}`), scripted.Say("so far"))
	u.press("go", enter).see("✓ Read", "▸ Edit", "1/2  Edit", "so far", "ready")
	u.press("/clear", enter).see("!so far", "!✓ Read", "still has the conversation")
	u.press("/todos", enter).see("Todos", "✓ Read")
}

func TestOnlyAUserWhoIsAwayIsNotified(t *testing.T) {
	u := start(t, "", scripted.Say("one"), shell("true"), scripted.Say("two"))
	u.press("go", enter).see("one", "ready")
	u.has(u.Output(), "!\x1b]9;")
	u.press(termtest.Blur, "more", enter).see("Run this command?")
	u.press("y").see("two", "ready")
	u.has(u.Output(), "\x1b]9;zettcode: Approve: true", ": done\x1b\\\a")
}

func TestTextCannotControlTheTerminal(t *testing.T) {
	const attack = "\x1b]52;c;eA==\a\u009b2J\u202e"
	u := start(t, "", scripted.Reply{Reasoning: attack, Text: attack}.And("run_shell", `{"command":"echo \u001b]52;c;eA==\u202e"}`), scripted.Say("end"))
	u.press(termtest.Paste(attack), enter).see("$ echo ␛]52;c;eA==<U+202E>")
	u.press(esc).see("end", "ready")
	u.press("/title ", termtest.Paste("x"+attack), enter).see("ready  x")
	u.has(u.Output(), "!\x1b]52", "!\u009b", "!\u202e")
}

func TestSelectionIsCopied(t *testing.T) {
	u := start(t, "", scripted.Say("alpha 分页 gamma\nsecond line\nthird line"))
	u.press("go", enter).see("third line", "ready")
	at := u.find("alpha")
	u.press(termtest.Drag(at.Add(image.Pt(7, 0)), at.Add(image.Pt(5, 1))))
	if s := u.copied("分页 gamma\nsecond"); style(s, "gamma").Bg == style(s, "alpha").Bg {
		t.Error("the selection does not show")
	}
	u.press(termtest.ShiftClick(at.Add(image.Pt(4, 2)))).copied("分页 gamma\nsecond line\nthird")
	u.press(termtest.Click(at), termtest.Click(at)).copied("alpha 分页 gamma")
	u.press("/copy", enter).copied("alpha 分页 gamma\nsecond line\nthird line")

	u.press("draft", termtest.Drag(image.Pt(3, 0), image.Pt(10, 0)))
	u.copied("zettcode")
	u.press(ctrl('c')).until(func(s *termtest.Screen) bool { return s.Cells[0][3].Style.Bg == nil && s.Shows("› draft") })
	at = u.press(ctrl('u'), "/model", enter).find("plain")
	u.press(termtest.Drag(at, at.Add(image.Pt(4, 0)))).copied("plain")
}
