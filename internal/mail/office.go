// Package mail carries messages between one user's live sessions, in one process and across processes. There is no daemon.
package mail

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// The limits of mail.
const (
	MostCharacters = 32_000
	MostPerMinute  = 20
	MostHops       = 6
)

// Envelope is a message on its way.
type Envelope struct {
	From messages.Sender `json:"from"`
	// To is the id of a session.
	To   string `json:"to"`
	Text string `json:"text"`
}

// Sessions are the sessions of one client.
type Sessions interface {
	// Peers lists them, without their handles.
	Peers(ctx context.Context) ([]messages.Peer, error)
	// Deliver returns once the session has taken the letter.
	Deliver(ctx context.Context, letter Envelope) error
}

// Router sends and receives for one client.
type Router struct {
	residents Sessions
	// dir is where offices announce themselves. Without one, mail stays inside the client.
	dir     string
	counter *counter

	mu   sync.Mutex
	sent map[string][]time.Time
}

// Open returns an office at once, and announces it in dir in the background. A failure to do so is passed to report.
func Open(dir string, residents Sessions, report func(error)) *Router {
	o := &Router{residents: residents, dir: dir, sent: map[string][]time.Time{}}
	if dir != "" {
		o.counter = openCounter(dir, o.answer, report)
	}
	return o
}

// Close withdraws the office.
func (o *Router) Close() {
	if o.counter != nil {
		o.counter.close()
	}
}

// HasPeers reports, cheaply, whether another office is open.
func (o *Router) HasPeers() bool { return len(o.neighbours()) > 0 }

func (o *Router) neighbours() []address {
	if o.counter == nil {
		return nil
	}
	return liveAddresses(o.dir, o.counter.name)
}

// Handle returns a session's short name: its folder and the start of its id.
func Handle(workspace, id string) string {
	words := strings.FieldsFunc(strings.ToLower(filepath.Base(workspace)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.TrimLeft(plain.Head(strings.Join(words, "-"), 24)+"-"+plain.Head(id, 4), "-")
}

// located is a peer and its office, which is nil for our own.
type located struct {
	messages.Peer
	office *address
}

// locate asks all offices at once. One that does not answer in time, such as a suspended one, is left out.
func (o *Router) locate(ctx context.Context) ([]located, error) {
	own, err := o.residents.Peers(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	offices := o.neighbours()
	theirs := make([][]messages.Peer, len(offices))
	var all sync.WaitGroup
	for i, office := range offices {
		all.Go(func() {
			answer, _ := office.ask(ctx, nil)
			theirs[i] = answer.Peers
		})
	}
	all.Wait()
	var found []located
	add := func(peers []messages.Peer, office *address) {
		for _, peer := range peers {
			peer.Handle = Handle(peer.Workspace, peer.ID)
			found = append(found, located{peer, office})
		}
	}
	add(own, nil)
	for i := range offices {
		add(theirs[i], &offices[i])
	}
	slices.SortFunc(found, func(a, b located) int { return strings.Compare(a.Handle, b.Handle) })
	return found, nil
}

// Peers lists the live sessions other than self.
func (o *Router) Peers(ctx context.Context, self string) (peers []messages.Peer, err error) {
	found, err := o.locate(ctx)
	for _, peer := range found {
		if peer.ID != self {
			peers = append(peers, peer.Peer)
		}
	}
	return peers, err
}

// Send returns once the session with that handle or id has taken the message, or else why it has not.
// From has the hops of the mail that the sender has read.
func (o *Router) Send(ctx context.Context, from messages.Sender, to, text string) error {
	from.Hops++
	letter := Envelope{From: from, Text: text}
	if err := letter.check(); err != nil {
		return err
	}
	found, err := o.locate(ctx)
	if err != nil {
		return err
	}
	if self := slices.IndexFunc(found, func(peer located) bool { return peer.ID == from.ID }); self >= 0 {
		letter.From.Handle = found[self].Handle
		found = slices.Delete(found, self, self+1)
	}
	receiver, err := choose(found, to)
	if err == nil {
		err = o.count(from.ID)
	}
	if err != nil {
		return err
	}
	if letter.To = receiver.ID; receiver.office == nil {
		err = o.residents.Deliver(ctx, letter)
	} else {
		_, err = receiver.office.ask(ctx, &letter)
	}
	if err != nil {
		return fmt.Errorf("@%s did not take the message: %w", receiver.Handle, err)
	}
	return nil
}

func (l Envelope) check() error {
	switch length := utf8.RuneCountInString(l.Text); {
	case strings.TrimSpace(l.Text) == "":
		return errors.New("the message is empty")
	case length > MostCharacters:
		return fmt.Errorf("the message has %d characters, and the limit is %d. Put the text in a file and send its path", length, MostCharacters)
	case l.From.Hops > MostHops:
		return fmt.Errorf("this exchange has reached its limit of %d messages without a user. Send no more; report to your user instead", MostHops)
	}
	return nil
}

func choose(peers []located, name string) (located, error) {
	name = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(name), "@"))
	var matches []located
	var handles, ids []string
	for _, peer := range peers {
		handles = append(handles, "@"+peer.Handle)
		if peer.Handle == name || len(name) >= 4 && strings.HasPrefix(peer.ID, name) {
			matches, ids = append(matches, peer), append(ids, peer.ID)
		}
	}
	switch {
	case len(peers) == 0:
		return located{}, errors.New("no other session is live")
	case len(matches) == 0:
		return located{}, fmt.Errorf("no live session is called %q. Live: %s", plain.Head(name, 100), plain.List(handles))
	case len(matches) > 1:
		return located{}, fmt.Errorf("several sessions are called %q. Use an id: %s", name, plain.List(ids))
	}
	return matches[0], nil
}

// count notes a message of a sender, unless it is over the rate.
func (o *Router) count(sender string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for id, times := range o.sent {
		if o.sent[id] = slices.DeleteFunc(times, func(at time.Time) bool { return time.Since(at) > time.Minute }); len(o.sent[id]) == 0 {
			delete(o.sent, id)
		}
	}
	if times := o.sent[sender]; len(times) >= MostPerMinute {
		return fmt.Errorf("the limit is %d messages a minute. Try again in %v", MostPerMinute, time.Until(times[0].Add(time.Minute)).Round(time.Second))
	}
	o.sent[sender] = append(o.sent[sender], time.Now())
	return nil
}

// answer serves another office: a letter is delivered, and without one the residents are listed.
func (o *Router) answer(ctx context.Context, letter *Envelope) ([]messages.Peer, error) {
	if letter == nil {
		return o.residents.Peers(ctx)
	}
	if err := letter.check(); err != nil {
		return nil, err
	}
	return nil, o.residents.Deliver(ctx, *letter)
}
