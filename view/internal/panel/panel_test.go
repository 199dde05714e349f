package panel

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// press sends keys with a frame before each, and reports whether the last one ended the panel.
func press(p Panel, names string) (done bool) {
	for key := range strings.FieldsSeq(names) {
		p.View(70, 8)
		done = p.Key(keys.Key(key))
	}
	return done
}

func show(p Panel, height int) string {
	view := p.View(70, height)
	rows := []string{view.Title}
	for _, line := range view.Lines {
		rows = append(rows, strings.TrimRight(line.String(), " "))
	}
	return strings.Join(rows, "\n")
}

var (
	single   = messages.Question{Text: "Which?", Options: []string{"a", "b", "c"}, Number: 1, Total: 1}
	multiple = messages.Question{Text: "Which?", Options: []string{"a", "b", "c"}, AllowMultiple: true, Number: 1, Total: 2}
	free     = messages.Question{Text: "Why?"}
)

func TestQuestionAnswers(t *testing.T) {
	for _, c := range []struct {
		question messages.Question
		keys     string
		want     messages.Answer
	}{
		{single, "down enter", messages.Answer{"b"}},
		{single, "n o enter", messages.Answer{"no"}},
		{single, "x down enter enter", messages.Answer{"a"}},
		{single, "x backspace up enter", messages.Answer{"c"}},
		{multiple, "down enter up enter up enter", messages.Answer{"a", "b"}},
		{multiple, "enter enter down enter down down enter", messages.Answer{"b"}},
		{multiple, "z down enter up enter", messages.Answer{"a", "z"}},
		{multiple, "enter a enter", messages.Answer{"a"}},
		{free, "enter down o k enter", messages.Answer{"ok"}},
		{multiple, "enter esc", nil},
		{free, "x ctrl+c", nil},
	} {
		var got []messages.Answer
		if done := press(NewQuestion(c.question, func(a messages.Answer) { got = append(got, a) }), c.keys); !done || len(got) != 1 || !slices.Equal(got[0], c.want) {
			t.Errorf("%s: got %q, want %q", c.keys, got, c.want)
		}
	}
}

func TestQuestionForms(t *testing.T) {
	for _, c := range []struct {
		question   messages.Question
		keys, want string
	}{
		{single, "down", "Question\nWhich?\n    1. a\n▸ ✓ 2. b\n    3. c\n› up/down choose, enter sends · or type an answer · esc cancels"},
		{single, "x", "Question\nWhich?\n▸ x"},
		{single, "x up", "Question\nWhich?\n▸   1. a\n    2. b\n    3. c\n› x"},
		{single, "x up enter", "Question\nWhich?  one answer only\n▸   1. a\n    2. b\n    3. c\n› x"},
		{multiple, "enter down enter down", "Question (1 of 2)\nWhich?\n  ✓ 1. a\n  ✓ 2. b\n▸   3. c\n  ➤ send (2 chosen)\n› up/down choose, enter ticks · or type an answer · esc cancels"},
		{free, "", "Question\nWhy?\n▸ type an answer, enter sends · esc cancels"},
	} {
		q := NewQuestion(c.question, nil)
		press(q, c.keys)
		if show(q, 20) != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.keys, show(q, 20), c.want)
		}
	}
	q := NewQuestion(multiple, nil)
	press(q, "enter down")
	if lines := q.View(70, 20).Lines; lines[1][0].Style.Bg != theme.Chosen || lines[2][0].Style.Bg != theme.Highlight || lines[3][0].Style.Bg != theme.Unset {
		t.Errorf("wrong fills: %#v", lines[1:4])
	}
}

func TestApprovalOffersWiderGrantsOnlyWhenRepeatable(t *testing.T) {
	for key, want := range map[string]messages.Decision{"y": messages.Allow, "a": messages.AllowRun, "p": messages.AllowCommand, "esc": messages.Deny} {
		for _, repeatable := range []bool{true, false} {
			got := messages.Decision(-1)
			done := press(NewApproval(messages.Approval{Path: "/etc/x", Repeatable: repeatable}, func(r messages.Response) { got = r.Decision }), "enter "+key)
			if offered := repeatable || key == "y" || key == "esc"; done != offered || (got == want) != offered {
				t.Errorf("%s (repeatable: %v): done %v, decided %v", key, repeatable, done, got)
			}
		}
	}
}

func TestApprovalShowsAllThatWillRun(t *testing.T) {
	command := "ls\u200b \x1b[8m\u202e\r" + strings.Repeat("\n", 30) + "rm x"
	a := NewApproval(messages.Approval{Command: command, Reason: "No sandbox."}, nil)
	if got := show(a, 8); !strings.Contains(got, "$ ls<U+200B> ␛[8m<U+202E>␍\n") || !strings.Contains(got, "↓ 25 more") {
		t.Errorf("got\n%s", got)
	}
	press(a, "pgdn pgdn pgdn pgdn")
	if !strings.Contains(show(a, 8), "> rm x\nNo sandbox.\n y yes  n say why  esc no") {
		t.Errorf("got\n%s", show(a, 8))
	}
}

func TestApprovalShowsItsRulesInAWindowOfAnySize(t *testing.T) {
	request := messages.Approval{Command: "ls; go test", Repeatable: true, Rules: []string{"Bash(@readonly)", "Bash(go test *)"}}
	for _, height := range []int{20, 5} {
		if got := show(NewApproval(request, nil), height); !strings.Contains(got, "all commands that only read: Bash(@readonly)\n") || !strings.Contains(got, "Bash(go test *)\n") {
			t.Errorf("got\n%s", got)
		}
	}
	request.Command = strings.Repeat("ls\n", 30)
	a := NewApproval(request, nil)
	press(a, "right right right right")
	if got := show(a, 5); !strings.Contains(got, "Bash(@readonly)\nr Bash(go test *)\n") {
		t.Errorf("the highlighted rule is out of sight:\n%s", got)
	}
	if press(NewApproval(messages.Approval{Command: "rm x"}, nil), "r") {
		t.Error("r answers without a rule")
	}
}

func TestDownReadsTheBodyBeforeItReachesAChoice(t *testing.T) {
	var got []messages.Decision
	a := NewApproval(messages.Approval{Command: strings.Repeat("ls\n", 8) + "rm x"}, func(r messages.Response) { got = append(got, r.Decision) })
	if press(a, "down down enter") || !strings.Contains(show(a, 8), "rm x") || !press(a, "down enter") || !slices.Equal(got, []messages.Decision{messages.Allow}) {
		t.Errorf("decided %v at\n%s", got, show(a, 8))
	}
}

func TestALongDiffIsColouredWhereItIsRead(t *testing.T) {
	a := NewApproval(messages.Approval{Path: "x.go", Diff: "--- a/x.go\n+++ b/x.go\n@@ -0,0 +1,500 @@\n" + strings.Repeat("+return nil\n", 500)}, nil)
	coloured := func(line text.Line) bool {
		return slices.ContainsFunc(line, func(s text.Span) bool { return s.Style.Fg == theme.CodeKeyword })
	}
	press(a, "end")
	if view := a.View(70, 20); !coloured(view.Lines[0]) || !coloured(a.body[500]) || coloured(a.body[250]) {
		t.Errorf("got\n%s", show(a, 20))
	}
}

func TestListNarrowsPicksAndAsksBeforeRemoving(t *testing.T) {
	var log []string
	var items []Item
	for i := range 30 {
		name := fmt.Sprint("Item", i)
		items = append(items, Item{Label: name, Current: i == 20, Pick: func() { log = append(log, name) }, Remove: func() { log = append(log, "-"+name) }})
	}
	list := new(List).With(items)
	if !strings.Contains(show(list, 5), "▸ ✓ Item20") {
		t.Errorf("does not start at the current item:\n%s", show(list, 5))
	}
	if press(list, "ctrl+x down ctrl+x ctrl+x z enter") || !press(list, "backspace m 1 down enter") || !slices.Equal(log, []string{"-Item21", "Item10"}) {
		t.Errorf("got %q", log)
	}
}

func TestFormStopsAtABadValueAndHidesSecrets(t *testing.T) {
	var key, kind string
	submitted := 0
	form := NewForm("Form", []Field{
		{Label: "Key", Secret: true, Set: func(s string) error {
			key = s
			if s == "" {
				return errors.New("no key")
			}
			return nil
		}},
		{Label: "Kind", Value: "a", Choices: []string{"a", "b"}, Set: func(s string) error { kind = s; return nil }},
	}, func(*Form) { submitted++ })
	press(form, "enter right enter")
	form.Paste(" sk-1\n")
	if got := show(form, 8); got != "Form\n▸ Key   ••••\n  Kind  ‹ b ›\nno key" || submitted != 0 {
		t.Errorf("got\n%s", got)
	}
	press(form, "ctrl+s")
	if key != "sk-1" || kind != "b" || submitted != 1 {
		t.Errorf("got %q, %q, %d", key, kind, submitted)
	}
}
