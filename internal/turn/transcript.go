package turn

import (
	"fmt"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// Transcribe writes a message as plain text. A call or a result takes at most
// toolTokens, and what was said several times that.
func Transcribe(message *messages.Message, toolTokens int) string {
	var b strings.Builder
	switch text := message.Text(); {
	case message.Kind == messages.KindSummary:
		fmt.Fprintf(&b, "[earlier summary]\n%s\n", message.Compaction.Summary)
	case message.Role == messages.RoleTool:
		fmt.Fprintf(&b, "[result of %s]\n%s\n", message.Result.Name, shorten(text, toolTokens, "cut"))
	case text != "":
		fmt.Fprintf(&b, "[%s]\n%s\n", message.Role, shorten(text, 4*toolTokens, "cut"))
	}
	for _, call := range message.Calls() {
		fmt.Fprintf(&b, "[call] %s %s\n", call.Name, shorten(string(call.Arguments), toolTokens, "cut"))
	}
	return b.String()
}

// digest stands in for a summary when no model can write one.
func digest(list []*messages.Message) string {
	var b strings.Builder
	for _, message := range list {
		b.WriteString(Transcribe(message, 40))
	}
	return b.String()
}

// shorten keeps the start and the end of a text, within about so many tokens.
func shorten(text string, tokens int, why string) string {
	size := messages.EstimateTokens(text)
	if size <= tokens {
		return text
	}
	half := len(text) * tokens / size / 2
	head, tail := plain.Head(text, half), plain.Tail(text, half)
	return fmt.Sprintf("%s\n[… %d bytes %s …]\n%s", head, len(text)-len(head)-len(tail), why, tail)
}
