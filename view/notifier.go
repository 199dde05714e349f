package view

import (
	"fmt"

	"github.com/zettcode/zettcode/messages"
)

// notifier calls back a user who is in another window.
type notifier struct {
	send      func(message string)
	unfocused bool
}

func (n *notifier) notify(message string) {
	if n.unfocused {
		n.send(message)
	}
}

func (n *notifier) apply(event messages.Event, title string) {
	switch event := event.(type) {
	case messages.ApprovalRequested:
		n.notify("Approve: " + approvalSubject(event.Approval))
	case messages.QuestionAsked:
		n.notify(event.Text)
	case messages.Finished:
		if event.Err == nil {
			n.notify(title + ": done")
		} else if event.Stop != messages.StopCancelled {
			n.notify(fmt.Sprintf("%s: %v", title, event.Err))
		}
	}
}
