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
	// Deliver returns once the session has taken the message.
	Deliver(ctx context.Context, envelope Envelope) error
}

// Router sends and receives for one client.
type Router struct {
	sessions Sessions
	// dir is where routers publish their addresses. Without one, mail stays inside the client.
	dir      string
	listener *listener

	mu   sync.Mutex
	sent map[string][]time.Time
}

// Open returns a router at once, and starts its listener in the background. A failure to listen is passed to report.
func Open(dir string, sessions Sessions, report func(error)) *Router {
	r := &Router{sessions: sessions, dir: dir, sent: map[string][]time.Time{}}
	if dir != "" {
		r.listener = listen(dir, r.answer, report)
	}
	return r
}

// Close stops listening and removes the router's address.
func (r *Router) Close() {
	if r.listener != nil {
		r.listener.close()
	}
}

// HasPeers reports, cheaply, whether another router is open.
func (r *Router) HasPeers() bool { return len(r.otherRouters()) > 0 }

func (r *Router) otherRouters() []address {
	if r.listener == nil {
		return nil
	}
	return liveAddresses(r.dir, r.listener.name)
}

// Handle returns a session's short name: its folder and the start of its id.
func Handle(workspace, id string) string {
	words := strings.FieldsFunc(strings.ToLower(filepath.Base(workspace)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.TrimLeft(plain.Head(strings.Join(words, "-"), 24)+"-"+plain.Head(id, 4), "-")
}

// route is a peer and its router, which is nil for our own.
type route struct {
	messages.Peer
	router *address
}

func routesTo(peers []messages.Peer, router *address) (routes []route) {
	for _, peer := range peers {
		peer.Handle = Handle(peer.Workspace, peer.ID)
		routes = append(routes, route{peer, router})
	}
	return routes
}

// routes asks all routers at once. One that does not answer in time, such as a suspended one, is left out.
func (r *Router) routes(ctx context.Context) ([]route, error) {
	own, err := r.sessions.Peers(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	routers := r.otherRouters()
	theirs := make([][]route, len(routers))
	var all sync.WaitGroup
	for i, router := range routers {
		all.Go(func() {
			answer, _ := router.call(ctx, nil)
			theirs[i] = routesTo(answer.Peers, &router)
		})
	}
	all.Wait()
	found := append(routesTo(own, nil), slices.Concat(theirs...)...)
	slices.SortFunc(found, func(a, b route) int { return strings.Compare(a.Handle, b.Handle) })
	return found, nil
}

// Peers lists the live sessions other than self.
func (r *Router) Peers(ctx context.Context, self string) (peers []messages.Peer, err error) {
	found, err := r.routes(ctx)
	for _, peer := range found {
		if peer.ID != self {
			peers = append(peers, peer.Peer)
		}
	}
	return peers, err
}

// Send returns once the session with that handle or id has taken the message, or else why it has not.
// From has the hops of the mail that the sender has read.
func (r *Router) Send(ctx context.Context, from messages.Sender, to, text string) error {
	from.Hops++
	envelope := Envelope{From: from, Text: text}
	if err := envelope.check(); err != nil {
		return err
	}
	found, err := r.routes(ctx)
	if err != nil {
		return err
	}
	if self := slices.IndexFunc(found, func(peer route) bool { return peer.ID == from.ID }); self >= 0 {
		envelope.From.Handle = found[self].Handle
		found = slices.Delete(found, self, self+1)
	}
	receiver, err := choose(found, to)
	if err == nil {
		err = r.rateLimit(from.ID)
	}
	if err != nil {
		return err
	}
	envelope.To = receiver.ID
	if receiver.router == nil {
		err = r.sessions.Deliver(ctx, envelope)
	} else {
		_, err = receiver.router.call(ctx, &envelope)
	}
	if err != nil {
		return fmt.Errorf("@%s did not take the message: %w", receiver.Handle, err)
	}
	return nil
}

func (e Envelope) check() error {
	switch length := utf8.RuneCountInString(e.Text); {
	case strings.TrimSpace(e.Text) == "":
		return errors.New("the message is empty")
	case length > MostCharacters:
		return fmt.Errorf("the message has %d characters, and the limit is %d. Put the text in a file and send its path", length, MostCharacters)
	case e.From.Hops > MostHops:
		return fmt.Errorf("this exchange has reached its limit of %d messages without a user. Send no more; report to your user instead", MostHops)
	}
	return nil
}

func choose(peers []route, name string) (route, error) {
	name = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(name), "@"))
	var matches []route
	var handles, ids []string
	for _, peer := range peers {
		handles = append(handles, "@"+peer.Handle)
		if peer.Handle == name || len(name) >= 4 && strings.HasPrefix(peer.ID, name) {
			matches, ids = append(matches, peer), append(ids, peer.ID)
		}
	}
	switch {
	case len(peers) == 0:
		return route{}, errors.New("no other session is live")
	case len(matches) == 0:
		return route{}, fmt.Errorf("no live session is called %q. Live: %s", plain.Head(name, 100), plain.List(handles))
	case len(matches) > 1:
		return route{}, fmt.Errorf("several sessions are called %q. Use an id: %s", name, plain.List(ids))
	}
	return matches[0], nil
}

// rateLimit notes a message of a sender, unless it is over the rate.
func (r *Router) rateLimit(sender string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, times := range r.sent {
		r.sent[id] = slices.DeleteFunc(times, func(at time.Time) bool { return time.Since(at) > time.Minute })
		if len(r.sent[id]) == 0 {
			delete(r.sent, id)
		}
	}
	if times := r.sent[sender]; len(times) >= MostPerMinute {
		return fmt.Errorf("the limit is %d messages a minute. Try again in %v", MostPerMinute, time.Until(times[0].Add(time.Minute)).Round(time.Second))
	}
	r.sent[sender] = append(r.sent[sender], time.Now())
	return nil
}

// answer serves another router's request: it delivers the envelope, or lists the sessions if there is none.
func (r *Router) answer(ctx context.Context, envelope *Envelope) ([]messages.Peer, error) {
	if envelope == nil {
		return r.sessions.Peers(ctx)
	}
	if err := envelope.check(); err != nil {
		return nil, err
	}
	return nil, r.sessions.Deliver(ctx, *envelope)
}
