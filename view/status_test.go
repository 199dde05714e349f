//go:build unix

package view

import (
	"fmt"
	"testing"
	"time"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/conversation"
)

func TestStatusLineDropsItsLesserPartsFirst(t *testing.T) {
	line := statusLine{shown: config.Statusline{State: true, Title: true, Tokens: true, Cache: true}}
	s := status{State: &conversation.State{Title: "Paging", Usage: messages.UsageUpdated{Session: messages.Usage{InputTokens: 2000, CacheReadTokens: 1000, OutputTokens: 50}}}}
	s.now = time.Now()
	for width, want := range map[int]string{60: "● ready  Paging  ↑2.0k ↓50 · 50.0% cached", 30: "● ready  Paging  ↑2.0k ↓50", 22: "● ready  ↑2.0k ↓50", 10: "● ready"} {
		equal(t, fmt.Sprint("at ", width), plainText(line.draw(s, width)), want)
	}
	line.flash("copied")
	equal(t, "a fresh note", plainText(line.draw(s, 10)), "● copied")
	s.now = s.now.Add(time.Hour)
	equal(t, "an old note", plainText(line.draw(s, 10)), "● ready")
}
