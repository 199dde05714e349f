package zettcode_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/internal/testkit/seedtest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

var soakSteps = flag.Int("steps", 400, "how many model calls TestASoakLeavesNothingBehind makes")

// weather is a model with moods, which follow from the number of the call.
func weather(seed uint64, steps *atomic.Int64) func(providers.Request) scripted.Reply {
	return func(request providers.Request) scripted.Reply {
		step := steps.Add(1)
		switch roll := rand.New(rand.NewPCG(seed, uint64(step))).IntN(100); {
		case roll < 1:
			return scripted.Reply{Text: "cut off", Err: errors.New("cut")}
		case roll < 2:
			return scripted.Reply{Err: &providers.Error{Kind: providers.KindRateLimit, Status: 429, Message: "slow down", RetryAfter: time.Millisecond}}
		case roll < 12 || len(request.Tools) == 0:
			return scripted.Say("done")
		case roll < 16:
			return delegate("", "child", "child")
		case roll < 40:
			return shell(fmt.Sprintf("seq 500; echo %d > f", step))
		default:
			return scripted.Call("fill", fmt.Sprintf(`{"bytes":%d}`, 3000+step%100)).And("read_file", `{"path":"f"}`)
		}
	}
}

type footprint struct{ heapKB, goroutines, descriptors int }

func measure() footprint {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	descriptors, _ := os.ReadDir("/dev/fd")
	return footprint{int(stats.HeapAlloc >> 10), runtime.NumGoroutine(), len(descriptors)}
}

func expectFlat(t *testing.T, first footprint) {
	t.Helper()
	// The slack is for pools of connections, which are bounded.
	eventually(t, "a flat footprint", func() bool {
		now := measure()
		return now.heapKB < first.heapKB+1024 && now.goroutines < first.goroutines+40 && now.descriptors < first.descriptors+30
	})
}

func TestASoakLeavesNothingBehind(t *testing.T) {
	p := newProject(t)
	p.repository("f", "text")
	var steps, compactions, cancels atomic.Int64
	server := modeltest.Serve(weather(seedtest.Seed(t), &steps))
	defer server.Close()
	model := server.Model(modeltest.Anthropic)
	model.ContextWindow = 16_000
	client := p.open(zettcode.WithModels(model), fill(), zettcode.Configure(func(c *config.Config) { c.Harness.SubagentMaxIterations = 4 }))
	sessions := []*zettcode.Session{client.Session(), must(client.NewSession()), must(client.NewSession()), must(client.NewSession())}

	prompt := func(session *zettcode.Session) {
		for event, err := range session.Stream(t.Context(), "go on") {
			if failure, _ := errors.AsType[*zettcode.RunError](err); err != nil && (failure == nil || failure.Stop != messages.StopCancelled) {
				t.Error(err)
			}
			switch now := steps.Load(); {
			case event.Type() == "compacted":
				compactions.Add(1)
			case event.Type() == "tool_started" && now%17 == 0:
				cancels.Add(1)
				session.Cancel()
			case event.Type() == "tool_started" && now%7 == 0:
				_ = session.Steer("and this")
			}
		}
	}
	var footprints []footprint
	for quarter := range 4 {
		var all sync.WaitGroup
		for _, session := range sessions {
			all.Go(func() {
				for steps.Load() < int64(*soakSteps*(quarter+1)/4) && !t.Failed() {
					prompt(session)
				}
			})
		}
		all.Wait()
		server.Forget()
		footprints = append(footprints, measure())
	}
	t.Logf("%d steps, %d compactions, %d cancels; after each quarter: %+v", steps.Load(), compactions.Load(), cancels.Load(), footprints)
	expectFlat(t, footprints[0])
	if len(server.Faults()) > 0 || compactions.Load() == 0 || cancels.Load() == 0 {
		t.Errorf("faults: %v", server.Faults())
	}
}
