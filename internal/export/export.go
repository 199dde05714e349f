// Package export writes a conversation as one offline page or as Markdown. Markup in messages stays text.
package export

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// Format is a kind of file.
type Format string

// The formats.
const (
	HTML     Format = "html"
	Markdown Format = "markdown"
)

// document is what both formats can show.
type document interface {
	begin(title string, facts []string)
	user(parts []messages.Part)
	reply(markdown string)
	// folded is something that a reader opens if they want it.
	folded(f fold)
	end()
}

type fold struct {
	heading, body  string
	isDiff, failed bool
	images         []messages.Part
}

// Write writes a session's messages, without its asides. Spent is all that the session has used.
func Write(w io.Writer, format Format, session messages.SessionInfo, history []*messages.Message, spent messages.Usage) error {
	out := bufio.NewWriter(w)
	var d document
	switch format {
	case HTML:
		d = newHTMLDocument(out)
	case Markdown:
		d = &markdownDocument{out: out, markdown: withoutHTML()}
	default:
		return fmt.Errorf("unknown export format %q. Try one of: %s, %s", format, HTML, Markdown)
	}
	title := cmp.Or(session.Name(), "New session")
	subtitle := fmt.Sprintf("%s · %s · session %s", session.Created.Format("2006-01-02 15:04"), session.Workspace, session.ID)
	d.begin(title, append([]string{subtitle}, usageLines(history, spent)...))
	for i, message := range history {
		switch {
		case message.Aside:
		case message.From != nil:
			d.folded(fold{heading: "Message from @" + message.From.Handle, body: message.Said()})
		case message.IsRequest():
			d.user(message.Parts)
		case message.IsUserCall():
			d.folded(callFold(message.Result.Command, message))
		case message.Kind == messages.KindSummary:
			d.folded(fold{heading: "Compacted the conversation", body: message.Compaction.Summary})
		case message.Role == messages.RoleAssistant:
			writeReply(d, message, history[i+1:])
		}
	}
	d.end()
	return out.Flush()
}

func writeReply(d document, reply *messages.Message, later []*messages.Message) {
	if reasoning := reply.Reasoning(); strings.TrimSpace(reasoning) != "" {
		d.folded(fold{heading: "Thinking", body: reasoning})
	}
	if text := reply.Text(); reply.Kind == messages.KindAborted {
		d.reply(text)
		d.reply("*(interrupted)*")
	} else if strings.TrimSpace(text) != "" {
		d.reply(text)
	}
	for _, call := range reply.Calls() {
		result := call.Failure(messages.Unanswered)
		for _, message := range later {
			if message.Role != messages.RoleTool {
				break
			}
			if message.Result.CallID == call.ID {
				result = message
			}
		}
		d.folded(callFold(call, result))
	}
}

func callFold(call *messages.ToolCall, result *messages.Message) fold {
	f := fold{heading: plain.Line(call.Action.Ended(result.Result), 200), failed: result.Result.IsError}
	for _, part := range result.Parts {
		if part.Kind == messages.PartImage {
			f.images = append(f.images, part)
		} else {
			f.body = part.Text
		}
	}
	display := result.Result.Display
	if display.Diff != "" {
		f.body, f.isDiff = display.Diff, true
	}
	if !strings.Contains(f.heading, call.Action.Subject) {
		f.body = call.Action.Subject + "\n\n" + f.body
	}
	if display.Summary != "" {
		f.heading += " · " + display.Summary
	} else if f.failed {
		f.heading += " · failed"
	}
	return f
}

// withoutHTML returns a Markdown parser to which tags are only text.
func withoutHTML() goldmark.Markdown {
	isHTML := func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser() || p.Value == parser.NewRawHTMLParser()
	}
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), isHTML)...),
			parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), isHTML)...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		)),
		goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList),
	)
}
