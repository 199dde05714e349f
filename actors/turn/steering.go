package turn

import (
	"errors"
	"slices"

	"github.com/zettcode/zettcode/messages"
)

// MostWaiting is how many messages may wait for a run.
const MostWaiting = 8

// ErrSteeringFull refuses a message when [MostWaiting] already wait.
var ErrSteeringFull = errors.New("8 messages already wait for the model. Send this one when it has read them")

// steering is what the user has sent during a run and the model has not seen.
type steering []*messages.Message

func (s *steering) take() []*messages.Message {
	taken := *s
	*s = nil
	return taken
}

func (s *steering) takeMail() (mail []*messages.Message) {
	for _, message := range s.take() {
		if message.From != nil {
			mail = append(mail, message)
		} else {
			*s = append(*s, message)
		}
	}
	return mail
}

// Steer queues a message. A run that is not [Machine.Steerable] leaves it to [Machine.Reset].
func (m *Machine) Steer(message *messages.Message) error {
	if len(m.steering) >= MostWaiting {
		return ErrSteeringFull
	}
	// The machine changes what it takes, and the sender's message has been published.
	m.steering = append(m.steering, new(*message))
	return nil
}

// Steerable reports whether a run is under way that will read steering.
func (m *Machine) Steerable() bool {
	return m.run != nil && m.run.Kind == messages.RunPrompt && !m.run.ended && !m.run.cancelled
}

// Waiting returns copies of the queued messages.
func (m *Machine) Waiting() []*messages.Message {
	waiting := slices.Clone(m.steering)
	for i, message := range waiting {
		waiting[i] = new(*message)
	}
	return waiting
}
