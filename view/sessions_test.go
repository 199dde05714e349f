//go:build unix

package view

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/term"
)

// sessionsTest notes which session each key reaches.
type sessionsTest struct {
	*sessions
	ui      *testUI
	input   *input
	first   *zettcode.Session
	reached []string
}

func newSessionsTest(t *testing.T) *sessionsTest {
	ui := newTestUI()
	chat, client := newTestChat(t, ui)
	in := newTestInput(ui)
	return &sessionsTest{sessions: &sessions{ui: ui, client: client, chat: chat, draft: in, typeahead: &typeahead{keymap: defaultKeymap()}}, ui: ui, input: in, first: chat.session}
}

func (s *sessionsTest) route(event term.Event) {
	which := "other"
	if s.chat.session == s.first {
		which = "first"
	}
	s.reached = append(s.reached, fmt.Sprint(which, ":", event))
}

func (s *sessionsTest) press(names ...keys.Key) {
	for _, key := range names {
		s.typeahead.handle(key, key.Text() != "", s.route)
	}
}

// finish runs the tasks as the loop does, with a turn for the input behind each.
func (s *sessionsTest) finish() {
	for len(s.ui.tasks) > 0 {
		s.ui.step()
		s.typeahead.handle(nil, false, s.route)
	}
}

func TestKeysWaitForTheSessionThatIsOpening(t *testing.T) {
	s := newSessionsTest(t)
	s.fork()
	equal(t, "the session, before the work has run", s.chat.session, s.first)
	s.press("a", "enter", "b")
	equal(t, "keys that only write", s.reached, []string{"first:a"})
	s.ui.step()
	s.press("c")
	equal(t, "keys before the replay", s.reached, []string{"first:a"})
	s.finish()
	equal(t, "keys", s.reached, []string{"first:a", "other:enter", "other:b", "other:c"})
	equal(t, "the client's session", s.client.Session(), s.chat.session)
	equal(t, "the copy's answer", s.chat.LastAnswer, "ok")
	if _, err := s.first.Info(); !errors.Is(err, zettcode.ErrClosed) {
		t.Errorf("the first session was left open: %v", err)
	}
}

func TestKeysForASessionThatFailsToOpenSendNothing(t *testing.T) {
	s := newSessionsTest(t)
	check(t, s.resume("zzzz"))
	s.press("enter", "x", "enter")
	s.finish()
	equal(t, "keys", s.reached, []string{"first:alt+enter", "first:x", "first:alt+enter"})
	equal(t, "draft", s.input.draft.Text(), "/resume zzzz")
	equal(t, "errors", len(s.ui.said), 1)
}

func TestCtrlCCancelsAnOpenAndClosesWhatItOpened(t *testing.T) {
	s := newSessionsTest(t)
	other, err := s.client.NewSession()
	check(t, err)
	s.switchTo("/new", func(context.Context) (*zettcode.Session, error) { return other, nil }, "")
	s.press("enter", "ctrl+c")
	s.finish()
	equal(t, "keys", s.reached, []string{"first:alt+enter"})
	if _, err := other.Info(); !errors.Is(err, zettcode.ErrClosed) {
		t.Errorf("the other session was left open: %v", err)
	}
}

func TestResumingTheOpenSessionKeepsItOpen(t *testing.T) {
	s := newSessionsTest(t)
	check(t, s.resume(s.first.ID()))
	s.press("enter")
	s.finish()
	equal(t, "keys", s.reached, []string{"first:enter"})
	_, err := s.first.Info()
	check(t, err)
}

func TestNoKeyReachesTheRowOfASessionThatIsBeingDeleted(t *testing.T) {
	s := newSessionsTest(t)
	s.create()
	s.finish()
	check(t, s.resume(""))
	s.finish()
	list := s.ui.shown().(*panel.List)
	list.Chosen().Remove()
	s.press("enter")
	s.ui.step()
	s.press("down")
	equal(t, "keys while the row is there", s.reached, nil)
	s.finish()
	equal(t, "keys", s.reached, []string{"other:enter", "other:down"})
	equal(t, "the row", list.Chosen().Label, "")
}

func TestAFullListOfSessionsSaysThatThereAreMore(t *testing.T) {
	s := newSessionsTest(t)
	list := &sessionList{sessions: s.sessions}
	for _, count := range []int{sessionsListed, 1} {
		list.show(make([]messages.SessionInfo, count), false)
		equal(t, "the note", list.About != "", count == sessionsListed)
	}
}
