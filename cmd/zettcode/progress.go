package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// progress reports a run to a person. The answer is held back until it is whole, since a retry can withdraw it.
type progress struct {
	// calls are those under way, by id.
	calls map[string]messages.Action
	// structured means that only an answer that fits the output schema is printed.
	structured bool
}

func newProgress(request zettcode.Request) progress {
	return progress{map[string]messages.Action{}, request.OutputSchema != nil}
}

func (p progress) report(event zettcode.Event) error {
	switch event := event.(type) {
	case messages.Replied:
		if text := strings.TrimSpace(event.Message.Text()); text != "" && len(event.Message.Calls()) > 0 {
			notef("%s", text)
		}
	case messages.ToolStarted:
		p.calls[event.Call.ID] = event.Call.Action
		notef("● %s", plain.Line(event.Call.Action.Line(false), 160))
	case messages.ToolFinished:
		if event.IsError {
			why := cmp.Or(event.Display.Summary, event.Text)
			notef("✗ %s: %s", plain.Line(p.calls[event.CallID].Ended(event.ToolResult), 80), plain.Line(why, 160))
		}
		if event.Display.Problems != "" {
			notef("%s", event.Display.Problems)
		}
		delete(p.calls, event.CallID)
	case messages.Retrying:
		notef("%s", event.Text())
	case messages.FellBack:
		notef("%s", event.Text())
	case messages.Compacted:
		notef("%s", event.Text())
	case messages.Notice:
		notef("%s", event.Text)
	case messages.Finished:
		if changed := event.FilesChanged; len(changed) > 0 {
			notef("Changed %s: %s", plain.Count(len(changed), "file"), firstFew(changed))
		}
		if event.Unverified {
			notef("Nothing was run after the last change to the code.")
		}
		if p.structured {
			event.Text = string(event.Output)
		}
		answered := slices.Contains([]messages.Stop{messages.StopDone, messages.StopLength, messages.StopCheckFailed}, event.Stop) || errors.Is(event.Err, errDenied)
		if event.Text != "" && answered {
			return printAnswer(event.Text)
		}
	}
	return nil
}

func printAnswer(text string) error {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		text = plain.Lines(text)
	}
	_, err := fmt.Println(strings.TrimSuffix(text, "\n"))
	return err
}

func reportJSON(event zettcode.Event) error {
	line, err := messages.MarshalEvent(event)
	if err == nil {
		_, err = os.Stdout.Write(append(line, '\n'))
	}
	return err
}
