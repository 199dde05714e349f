package zettcode_test

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// megabytes is the memory that the Go runtime holds.
func megabytes() float64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.Sys-stats.HeapReleased) / 1e6
}

func BenchmarkNewAndClose(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		check(b, must(zettcode.New(dir, zettcode.WithModels(local("m")))).Close())
	}
}

func BenchmarkAThousandSessionsAtOnce(b *testing.B) {
	const sessions = 1000
	for b.Loop() {
		var arrived, all sync.WaitGroup
		arrived.Add(sessions)
		release := make(chan struct{})
		client := newProject(b).open(with(scripted.Func(func(providers.Request) scripted.Reply {
			arrived.Done()
			return scripted.Reply{Text: "answer", Hold: release}
		})))
		for range sessions {
			all.Go(func() { must(must(client.NewSession()).Prompt(b.Context(), "hello")) })
		}
		arrived.Wait()
		b.ReportMetric(megabytes(), "MB")
		close(release)
		all.Wait()
		check(b, client.Close())
	}
}

func BenchmarkCancel(b *testing.B) {
	session := newProject(b).open(with(obey)).Session()
	events := watch(b, session)
	for b.Loop() {
		b.StopTimer()
		check(b, session.Send("trap '' TERM; echo up; sleep 600 | cat"))
		until[messages.ToolProgress](events)
		b.StartTimer()
		session.Cancel()
		until[messages.Finished](events)
	}
}

func BenchmarkAHundredChildren(b *testing.B) {
	const children = 100
	for _, wait := range []time.Duration{0, 500 * time.Millisecond} {
		b.Run(fmt.Sprint("model waits ", wait), func(b *testing.B) {
			client := newProject(b).open(zettcode.Configure(func(c *config.Config) { c.Harness.SubagentConcurrency = children }),
				with(cast(map[string][]scripted.Reply{
					"go": {delegate("", slices.Repeat([]string{"child"}, children)...)}, "child": {{Text: "done", Pace: wait}},
				})))
			b.ReportAllocs()
			for b.Loop() {
				must(must(client.NewSession()).Prompt(b.Context(), "go"))
			}
		})
	}
}

func BenchmarkALongSession(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		p, steps := newProject(b), 0
		model := window(100_000_000, scripted.Func(func(request providers.Request) scripted.Reply {
			if steps++; steps >= size/2 || len(request.Tools) == 0 {
				return scripted.Say("the end")
			}
			reply := scripted.Call("fill", fmt.Sprintf(`{"bytes":%d}`, 4000+steps%20))
			reply.Text = strings.Repeat("Some **words** 分页 of an answer. ", 10)
			return reply
		}))
		open := func(options ...zettcode.Option) *zettcode.Client {
			return must(zettcode.New(p.dir, append(options, model, fill(), zettcode.Configure(func(c *config.Config) { c.Store, c.MaxIterations = p.store, size }))...))
		}
		client, start := open(), time.Now()
		id := must(client.Prompt(b.Context(), "go")).SessionID
		step := time.Since(start) / time.Duration(steps)
		check(b, client.Close())

		b.Run(fmt.Sprint("resume and replay/", size), func(b *testing.B) {
			for b.Loop() {
				client := open(zettcode.WithResume(id))
				watch(b, client.Session())
				check(b, client.Close())
			}
			b.ReportMetric(float64(step.Microseconds()), "µs/step-when-made")
		})
		client = open(zettcode.WithResume(id))
		b.Run(fmt.Sprint("search/", size), func(b *testing.B) {
			for b.Loop() {
				must(client.Sessions(b.Context(), zettcode.SessionFilter{Query: "分页 words"}))
			}
		})
		b.Run(fmt.Sprint("export/", size), func(b *testing.B) {
			for b.Loop() {
				check(b, client.Session().Export(b.Context(), io.Discard, zettcode.HTML))
			}
		})
		b.Run(fmt.Sprint("fork and compact/", size), func(b *testing.B) {
			for b.Loop() {
				fork := must(client.Session().Fork(b.Context()))
				check(b, fork.Compact(b.Context(), ""))
				fork.Close()
			}
		})
		check(b, client.Close())
	}
}
