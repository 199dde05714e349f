//go:build unix

package view

import (
	"strings"
	"testing"
	"time"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/panel"
)

// typist plays a script on the panels of a test. Its steps are keys, pauses such as "500ms", "paste", "paint" and "next".
type typist struct {
	*testUI
	open    func()
	answers []string
}

func newTypist() *typist {
	u := &typist{testUI: newTestUI()}
	u.open = func() {
		u.ask(panel.NewApproval(messages.Approval{Command: "rm -rf x", Repeatable: true, Rules: []string{"Bash(x *)"}}, func(r messages.Response) {
			name, _ := r.Decision.MarshalText()
			u.answers = append(u.answers, strings.TrimSpace(string(name)+" "+r.Reason))
		}))
	}
	return u
}

func (u *typist) play(script string) {
	for step := range strings.FieldsSeq(script) {
		key := keys.Key(strings.Replace(step, "space", " ", 1))
		if step == "backspace" {
			key = "backspace"
		}
		switch pause, err := time.ParseDuration(step); {
		case err == nil:
			u.clock = u.clock.Add(pause)
			u.tick()
		case step == "ask":
			u.open()
		case step == "paint":
			u.draw(80, 20)
		case step == "paste":
			if !u.paste("PASTED") {
				u.editor.Insert("PASTED")
			}
		case u.afterLetter(key), u.key(key, false):
		case key == "tab":
			u.focusPending()
		case key == "enter":
			u.editor.Reset()
			u.draftSent()
		default:
			u.editor.Key(key)
		}
	}
}

func TestWhatAnswersAnApproval(t *testing.T) {
	for _, c := range []struct{ script, answers, draft string }{
		{"ask paint y 749ms", "", ""},
		{"ask paint y 750ms", "allow", ""},
		{"ask paint a 1499ms", "", ""},
		{"ask paint a 1500ms", "allow_run", ""},
		{"ask paint p 2s", "allow_command", ""},
		{"ask paint r 2s", "allow_always", ""},
		{"ask paint a enter 30ms", "allow_run", ""},
		{"ask paint esc", "deny", ""},

		// Words, however slowly they start.
		{"ask paint y 700ms e 2s s 9s", "", "yes"},
		{"ask paint a 1.4s c t u a l l y space n o 9s", "", "actually no"},
		{"ask paint p 1s l e a 2s s e space s t o p 9s", "", "please stop"},
		{"ask paint a 500ms space 9s", "", "a "},
		{"ask paint n 300ms o 9s", "", "no"},
		{"ask paint s 2s a 2s y 2s", "", "say"},
		{"ask paint Y 9s", "", "Y"},
		{"ask paint 不 a 9s", "", "不a"},
		{"ask paint a 啊 9s", "", "a啊"},
		{"ask paint a 100ms paste 9s", "", "aPASTED"},
		{"ask paint paste y 9s", "", "PASTEDy"},
		{"ask paint a enter 1ms b 9s", "", "a\nb"},
		{"ask paint y 660ms y 30ms y 9s", "", "yyy"},
		{"ask paint a left 9s", "", "a"},
		{"ask paint a backspace 9s enter", "", ""},
		{"ask paint a esc 9s", "deny", ""},
		{"ask paint a ctrl+c 9s", "deny", ""},

		// Keys that were meant for something else.
		{"ask y 9s", "", "y"},
		{"x 9s ask paint y 9s", "", "xy"},
		{"backspace ask paint y 9s", "", "y"},
		{"x ask paint esc", "deny", "x"},
		{"x ask paint tab y 1s", "allow", "x"},
		{"x ask paint enter y 1s", "allow", ""},
		{"x ask paint enter enter enter 9s", "", ""},
		{"ask paint up enter enter", "deny", ""},
		{"ask paint down enter ask paint enter 9s", "allow", ""},
		{"ask paint down x enter enter 9s", "", ""},
		{"ask paint y 1s ask paint enter 9s", "allow", ""},
		{"ask paint n 1s w h ask paint y 9s", "", "y"},
		{"ask paint n 1s x enter ask paint y 1s", "deny x,allow", ""},
		{"ask paint y 100ms ask paint 9s", "", "y"},
		{"ask paint y 750ms ask paint 400ms y 9s", "allow", ""},
		{"ask paint y 750ms ask paint 400ms y o u 9s", "allow", "you"},
		{"ask paint y 750ms ask paint 500ms y 1s", "allow,allow", ""},

		{"ask paint down down enter", "allow_run", ""},
		{"ask paint n 1s a 2s y paste enter", "deny ayPASTED", ""},
		{"ask paint up up enter x esc enter 9s", "", ""},
	} {
		u := newTypist()
		u.play(c.script)
		equal(t, c.script, [2]string{strings.Join(u.answers, ","), u.editor.Text()}, [2]string{c.answers, c.draft})
	}
}

func TestAListKeepsItsLettersFromTheApprovalBehindIt(t *testing.T) {
	u, list := newTypist(), new(panel.List)
	u.openPanel(list)
	u.play("ask paint y 9s")
	equal(t, "query, and answers", [2]string{list.Query(), strings.Join(u.answers, ",")}, [2]string{"y", ""})
}

func TestAPanelToReadClosesOnALoneQAndLosesNoWord(t *testing.T) {
	for script, draft := range map[string]string{"q 1s": "", "q 500ms u i c k": "quick", "w h y 9s": "why", "paste": "PASTED"} {
		u := newTypist()
		u.openPanel(new(panel.Text))
		u.play(script)
		equal(t, script, u.editor.Text(), draft)
		equal(t, script+": open", u.shown(), nil)
	}
}

func TestAnOfferNeverDisplacesARequest(t *testing.T) {
	p, request, offer := &newTestUI().panels, new(panel.Confirm), new(panel.Confirm)
	p.ask(request)
	p.suggest(offer)
	p.withdrawOffer()
	p.offer(offer)
	p.closePanel(offer)
	if p.shown() != request || !p.waiting() {
		t.Error("the request is gone")
	}
}
