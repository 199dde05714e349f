package view

import (
	"time"

	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/panel"
)

const (
	// shortcutWait is how long a letter must stay alone. It outlasts a slow typist's gap, and the delay before a key repeats.
	shortcutWait = 750 * time.Millisecond
	// lastingWait is that for a letter that grants more than this once.
	lastingWait = 2 * shortcutWait
	// enterWait is what an Enter cuts the wait to. Only a paste without brackets goes on so soon.
	enterWait = 30 * time.Millisecond
	// repeatWait is how long after an answer its letter counts as pressed twice, and not as meant for the next panel.
	repeatWait = 500 * time.Millisecond
)

// heldLetter is a shortcut that may yet turn out to be the start of a word.
type heldLetter struct {
	// panel is nil while no letter is held.
	panel panel.Panel
	key   keys.Key
	// typed is what the draft gets if it is text after all.
	typed string
	due   time.Time
	// repeated means that it answers nothing, even if it stays alone.
	repeated bool
}

// shortcuts tells a letter that is pressed alone from one that starts a word.
type shortcuts struct {
	held heldLetter
	// answered is the last letter that stayed alone, with the time of that as due, until another key comes.
	answered heldLetter
}

func (s *shortcuts) hold(target panel.Panel, key keys.Key, kind panel.Shortcut, now time.Time) {
	wait := shortcutWait
	if kind == panel.LastingShortcut {
		wait = lastingWait
	}
	repeated := key == s.answered.key && now.Sub(s.answered.due) < repeatWait
	s.held = heldLetter{panel: target, key: key, typed: key.Text(), due: now.Add(wait), repeated: repeated}
	if !repeated {
		highlight(target, key)
	}
}

// confirm takes an Enter behind the held letter.
func (s *shortcuts) confirm(now time.Time) {
	s.held.typed, s.held.due = s.held.key.Text()+"\n", now.Add(enterWait)
}

// release ends the wait without an answer.
func (s *shortcuts) release() heldLetter {
	held := s.held
	highlight(held.panel, "")
	s.held = heldLetter{}
	return held
}

// expire ends a wait that is over, and reports whether the letter answers.
func (s *shortcuts) expire(now time.Time) (heldLetter, bool) {
	if s.held.panel == nil || now.Before(s.held.due) {
		return heldLetter{}, false
	}
	held := s.release()
	if !held.repeated {
		s.answered = heldLetter{key: held.key, due: now}
	}
	return held, !held.repeated
}

// timeLeft is zero only if no letter is held.
func (s *shortcuts) timeLeft(now time.Time) time.Duration {
	if s.held.panel == nil {
		return 0
	}
	return max(s.held.due.Sub(now), time.Millisecond)
}

func highlight(p panel.Panel, key keys.Key) {
	if confirm, ok := p.(*panel.Confirm); ok {
		confirm.Highlight(key)
	}
}
