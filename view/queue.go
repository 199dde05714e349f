package view

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
)

// queue holds drafts until the run has ended well, and then sends one for each run. Otherwise they return to the draft.
type queue struct {
	ui        ui
	chat      *chat
	input     *input
	send      func(typed string, parts []messages.Part) error
	isCommand func(typed string) bool
	// rewinding means that the session would keep the screen waiting for an answer.
	rewinding func() bool

	waiting []*messages.Message
	// session is the one that they were written for.
	session *zettcode.Session
}

const mostQueued = 8

func typedText(message *messages.Message) string { return strings.TrimSpace(message.Text()) }

func (q *queue) addDraft() {
	switch {
	case q.input.draft.Empty():
	case q.chat.subagent != nil:
		q.ui.flash("a subagent has no queue")
	case q.chat.Run == nil && (q.rewinding() || !q.chat.session.Busy()):
		q.ui.flash("there is no run to wait for")
	default:
		q.input.submit(q.add)
	}
}

func (q *queue) add(_ string, parts []messages.Part) error {
	switch count := len(q.waiting); {
	case count == mostQueued:
		return fmt.Errorf("%d messages are queued already. Queue this one when the next has been sent", count)
	case count > 0 && q.isCommand(typedText(q.waiting[count-1])): // No event says when a command is done.
		return errors.New("nothing can be queued behind a command. Send this when that has run")
	}
	q.waiting, q.session = append(q.waiting, messages.User(parts...)), q.chat.session
	return nil
}

func (q *queue) apply(event messages.Event) {
	switch finished, ended := event.(messages.Finished); {
	case !ended:
	case finished.Stop == messages.StopDone:
		q.sendNext()
	default:
		q.restore()
	}
}

// sendNext lets late steering and side questions go first: their runs have begun by now.
func (q *queue) sendNext() {
	q.update()
	if len(q.waiting) == 0 || q.session.Busy() {
		return
	}
	next := q.waiting[0]
	if err := q.send(typedText(next), next.Parts); err != nil {
		q.restore()
		q.ui.report(err)
		return
	}
	q.waiting = slices.Delete(q.waiting, 0, 1)
}

// update restores what waits for a session that has been left or has ended.
func (q *queue) update() {
	if q.session != q.chat.session || q.chat.Ended {
		q.restore()
	}
}

// restore returns all that is queued to the draft.
func (q *queue) restore() {
	q.input.restore(q.waiting...)
	q.waiting = nil
}

// stopRun empties the queue at once: the run may have ended well meanwhile, and the next must not start.
func (q *queue) stopRun() {
	q.restore()
	q.chat.session.Cancel()
}

// keepUnsent puts all that the model has not read in the prompt history, as one entry, and reports whether there was any.
func (q *queue) keepUnsent() bool {
	q.restore()
	unread := slices.Concat(q.chat.Steering, q.chat.Asides)
	q.input.restore(slices.DeleteFunc(unread, func(message *messages.Message) bool { return message.From != nil })...)
	unsent, images := strings.TrimSpace(q.input.draft.Text()), q.input.draft.Images()
	q.input.prompts.AddUnsent(unsent, images...)
	return unsent != "" || images != nil
}

func (q *queue) takeBack() {
	if q.chat.subagent == nil && !q.restoreLast() {
		q.ui.flash("no message of yours is waiting")
	}
}

func (q *queue) takeBackOrMoveUp() {
	if !q.input.draft.Empty() || q.chat.subagent != nil || !q.restoreLast() {
		q.input.moveOrRecall(-1)
	}
}

// restoreLast returns the last of the waiting messages to the draft, queued or not, and reports whether there was one.
func (q *queue) restoreLast() bool {
	if last := len(q.waiting) - 1; last >= 0 {
		q.input.restore(q.waiting[last])
		q.waiting = q.waiting[:last]
		return true
	}
	if q.chat.Run == nil {
		return false
	}
	message, err := q.chat.session.TakeBack()
	q.ui.report(err)
	if message != nil {
		q.input.restore(message)
	}
	return message != nil
}
