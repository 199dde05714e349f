package turn

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zettcode/zettcode/messages"
)

// reads are the latest results that show numbered lines of each file, among those that the model still sees.
type reads map[string][]*messages.Message

const (
	// rememberedReads bounds the work for each new read.
	rememberedReads = 16
	// shortestReread is the least text that is worth the risk of a second call.
	shortestReread = 400
)

// fileRead returns the file that the call of a result reads, or "".
func (h *history) fileRead(result *messages.ToolResult) string {
	for _, call := range h.open {
		if call.ID == result.CallID && call.Action.Kind == messages.ToolRead && !result.IsError {
			return call.Action.Subject
		}
	}
	return ""
}

func (h *history) noteRead(message *messages.Message) {
	file := h.fileRead(message.Result)
	if file == "" || message.Aside {
		return
	}
	if h.reads == nil {
		h.reads = reads{}
	}
	earlier := h.reads[file]
	h.reads[file] = append(earlier[max(len(earlier)-rememberedReads+1, 0):], message)
}

// shortenReread replaces lines that are word for word in the latest read of them by a note. If that read
// got such a note, the model insists, and gets the lines.
func (h *history) shortenReread(result *messages.Message) {
	earlier := h.reads[h.fileRead(result.Result)]
	if len(earlier) == 0 {
		return
	}
	text := result.Parts[0].Text
	lines, first, last := numberedLines(text)
	if len(lines) < shortestReread {
		return
	}
	for _, read := range slices.Backward(earlier) {
		if note := read.Result.Reread; note != nil {
			if note.First <= last && first <= note.Last {
				return
			}
			continue
		}
		shown, from, to := numberedLines(read.Parts[0].Text)
		if from > last || first > to {
			continue
		}
		// A file that has lost its end has changed, although the lines that are left have not.
		shrank := endsFile(text[len(lines):]) && (to > last || !endsFile(read.Parts[0].Text[len(shown):]))
		if !shrank && (strings.HasPrefix(shown, lines) || strings.Contains(shown, "\n"+lines)) {
			note := fmt.Sprintf("[Lines %d-%d are unchanged since you read them above. To have them repeated, make this call again.]\n", first, last)
			result.Parts[0] = messages.Text(note + text[len(lines):])
			result.Result.Reread = &messages.Reread{Seq: read.Seq, First: first, Last: last}
			result.Result.Seen, result.Result.Display = nil, messages.Display{Summary: "unchanged", Quiet: true}
		}
		return
	}
}

// endsFile takes what follows the numbered lines of a read, which says where to read on if there are more.
func endsFile(footer string) bool { return !strings.Contains(footer, "start_line=") }

// numberedLines returns text up to its last line that starts with a number and a tab, if its first line does.
func numberedLines(text string) (lines string, first, last int) {
	number := func(line string) int {
		digits, _, _ := strings.Cut(line, "\t")
		n, _ := strconv.Atoi(digits)
		return n
	}
	if first = number(text[:min(len(text), 20)]); first <= 0 {
		return "", 0, 0
	}
	for {
		start := strings.LastIndexByte(text[:len(text)-1], '\n') + 1
		if last = number(text[start:]); last >= first || start == 0 {
			return text, first, last
		}
		text = text[:start]
	}
}

// forget drops the reads that a summary replaces.
func (r reads) forget(keepFrom int) {
	for file := range r {
		r[file] = slices.DeleteFunc(r[file], func(read *messages.Message) bool { return read.Seq < keepFrom })
		if len(r[file]) == 0 {
			delete(r, file)
		}
	}
}

// withoutLostReference returns a message that a summary keeps, corrected if it points to a read that the summary replaces.
func withoutLostReference(message *messages.Message, keepFrom int) *messages.Message {
	if message.Result == nil || message.Result.Reread == nil || message.Result.Reread.Seq >= keepFrom {
		return message
	}
	_, rest, _ := strings.Cut(message.Parts[0].Text, "\n")
	corrected := *message
	corrected.Parts = []messages.Part{messages.Text("[These lines were left out, and the compaction has dropped their earlier copy. If you need them, make this call again.]\n" + rest)}
	return &corrected
}
