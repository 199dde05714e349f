//go:build unix

package acp

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// The times include the Go client, which runs in the same process.

func roomy(answer func() scripted.Reply) zettcode.Option {
	return zettcode.WithProvider(config.Model{Model: "scripted", ContextWindow: 100_000_000}, scripted.Func(func(request providers.Request) scripted.Reply {
		if len(request.Tools) == 0 {
			return scripted.Say(scripted.SideText)
		}
		return answer()
	}))
}

func BenchmarkAnswerOf100KB(b *testing.B) {
	answer := scripted.Say(strings.Repeat("word ", 20_000))
	s := newProject(b).connect(roomy(func() scripted.Reply { return answer })).open()
	for b.Loop() {
		equal(b, s.prompt("talk"), protocol.StopReasonEndTurn)
	}
}

func BenchmarkToolStep(b *testing.B) {
	const steps = 50
	p := newProject(b)
	p.write("a.txt", strings.Repeat("a line of text\n", 20))
	var step atomic.Int64
	s := p.connect(roomy(func() scripted.Reply {
		if n := step.Add(1); n%(steps+1) != 0 {
			return scripted.Call("read_file", fmt.Sprintf(`{"path":"a.txt","line_count":%d}`, n))
		}
		return scripted.Say("Done.")
	})).open()
	for b.Loop() {
		equal(b, s.prompt("read"), protocol.StopReasonEndTurn)
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*steps), "ms/step")
}

func BenchmarkLoad(b *testing.B) {
	for _, count := range []int{500, 5000} {
		b.Run(fmt.Sprint(count, " messages"), func(b *testing.B) {
			p := newProject(b)
			id := p.seed(count/2 - 1)
			for b.Loop() {
				s := must(p.connect(script()).load(id))
				p.check(s.leave())
			}
		})
	}
}
