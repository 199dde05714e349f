//go:build unix

package view

import (
	"context"
	"fmt"
	"image/color"
	"io"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/termtest"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// BenchmarkResume times the way from nothing to the last of 5,000 messages on the screen.
func BenchmarkResume(b *testing.B) {
	workspace, store := b.TempDir(), b.TempDir()
	answer := scripted.Say(strings.Repeat("A line of an **answer** with `code` in it.\n", 10) + "\n```go\nx := 1\n```")
	open := func(extra ...zettcode.Option) (*zettcode.Client, error) {
		return zettcode.New(workspace, append(extra,
			zettcode.WithProvider(config.Model{Model: "demo", ContextWindow: 10_000_000}, scripted.Func(func(providers.Request) scripted.Reply { return answer })),
			zettcode.Configure(func(c *config.Config) { c.Store = store }))...)
	}
	client, err := open()
	check(b, err)
	for i := range 2500 {
		_, err := client.Prompt(b.Context(), fmt.Sprint("question ", i+1))
		check(b, err)
	}
	check(b, client.Close())
	resume := Options{Open: func(extra ...zettcode.Option) (*zettcode.Client, error) {
		return open(append(extra, zettcode.WithContinue())...)
	}}
	for b.Loop() {
		b.StopTimer()
		terminal, err := termtest.Open(120, 40, color.Black)
		check(b, err)
		ctx, quit := context.WithCancel(b.Context())
		ended := make(chan error)
		b.StartTimer()
		go func() { ended <- run(ctx, resume, terminal.Device(), io.Discard) }()
		_, err = terminal.Until(func(s *termtest.Screen) bool { return s.Shows("question 2500") })
		b.StopTimer()
		quit()
		check(b, err)
		check(b, <-ended)
		terminal.Close()
		b.StartTimer()
	}
}
