package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

// mostRefusals bounds the hosts that one result names.
const mostRefusals = 8

// gate decides which hosts one command reaches, and keeps what its result must say about that.
type gate struct {
	// lifetime is the command's, so a question outlasts a client that gives up and tries again.
	lifetime context.Context
	connect  func(ctx context.Context, host string) error
	deciding singleflight.Group
	// address is where this command alone reaches the proxy. It is set before the command joins its session.
	address string

	mu sync.Mutex
	// refusals has a sentence for each host, until it is taken. It is nil until the first.
	refusals map[string]string
	// waited is the time in which a decision was open, up to since if one is open now.
	waited time.Duration
	open   int
	since  time.Time
}

func (g *gate) Allow(host string) error {
	_, err, _ := g.deciding.Do(host, func() (any, error) {
		if g.connect == nil {
			return nil, errors.New("nobody can be asked here, so it needs network = true in [shell]")
		}
		g.count(+1)
		defer g.count(-1)
		return nil, g.connect(g.lifetime, host)
	})
	if err == nil {
		return nil
	}
	if rule := "Network(" + host + ")"; !strings.Contains(err.Error(), rule) {
		err = fmt.Errorf("%s. The rule for it is %s", strings.TrimSuffix(err.Error(), "."), rule)
	}
	g.Refused(host, err)
	return err
}

func (g *gate) Refused(host string, reason error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.refusals == nil {
		g.refusals = map[string]string{}
	}
	if len(g.refusals) < mostRefusals {
		g.refusals[host] = fmt.Sprintf("The sandbox refused a connection to %s: %s.", host, strings.TrimSuffix(reason.Error(), "."))
	}
}

// count changes the number of open decisions, and returns the time waited so far.
func (g *gate) count(change int) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open > 0 {
		g.waited += time.Since(g.since)
	}
	g.open, g.since = g.open+change, time.Now()
	return g.waited
}

func (g *gate) timeWaited() time.Duration { return g.count(0) }

func (g *gate) takeRefusals() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	defer clear(g.refusals)
	return slices.Sorted(maps.Values(g.refusals))
}

func (g *gate) hasRefused() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.refusals != nil
}
