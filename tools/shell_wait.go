package tools

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/zettcode/zettcode/sandbox"
)

const (
	progressInterval = 50 * time.Millisecond
	progressBytes    = 4 << 10
	// suspension is how late a timer must be to show that the process was stopped.
	suspension = 200 * time.Millisecond
)

var (
	errTimedOut  = errors.New("timed out")
	errCancelled = errors.New("cancelled")
)

// await shows the output live until the process is done, or ready, if that is not nil. It fails with errTimedOut or errCancelled.
func (e *Env) await(ctx context.Context, process *sandbox.Process, limit time.Duration, ready func() bool) error {
	deadline, shown, pause := time.Now().Add(limit-process.Waited()), "", progressInterval
	if ready != nil {
		pause = 4 * time.Millisecond
	}
	// One timer serves all ends, and a quick command is over before it first fires.
	timer, due := time.NewTimer(pause), time.Now().Add(pause)
	defer timer.Stop()
	for {
		select {
		case <-process.Done():
			return nil
		case <-ctx.Done():
			return errCancelled
		case <-timer.C:
		}
		// While zettcode is suspended, it neither reads a command's output nor sees its end. That time does not count.
		if late := time.Since(due); late > suspension {
			deadline, due = deadline.Add(late), time.Now().Add(suspension)
			timer.Reset(suspension)
			continue
		}
		if ready != nil && ready() {
			return nil
		}
		left := time.Until(deadline) + process.Waited()
		if left <= 0 {
			return errTimedOut
		}
		if latest := process.Tail(2 * progressBytes); latest != shown && e.Progress != nil && pause == progressInterval {
			shown = latest
			e.Secrets.Files().RefreshFor(e.Workspace, process.Script(), latest)
			if len(latest) > progressBytes {
				latest = e.afterCut(latest)
			}
			e.Progress(tail(e.Secrets.RedactUnfinished(latest), progressBytes, pageLines))
		}
		pause = min(pause*5/4, progressInterval)
		due = time.Now().Add(min(left, pause))
		timer.Reset(min(left, pause))
	}
}

// expect returns the condition that new output has the pattern, as a regular expression or as it stands, and that what comes with it has arrived.
func expect(process *sandbox.Process, pattern, typed string) (ready func() bool, stop func()) {
	expression, err := regexp.Compile("(?m)" + pattern)
	last := process.Tail(progressBytes)
	prompt := last[strings.LastIndexByte(last, '\n')+1:]
	met, stop := process.Expect(func(text string) bool {
		text = withoutEcho(text, typed, prompt)
		return strings.Contains(text, pattern) || err == nil && expression.MatchString(text)
	})
	var since time.Time
	return func() bool {
		// An old prompt matches until the echo arrives.
		if !met() {
			since = time.Time{}
		} else if since.IsZero() {
			since = time.Now()
		}
		return !since.IsZero() && (process.Idle(30*time.Millisecond) || time.Since(since) > 200*time.Millisecond)
	}, stop
}

// withoutEcho leaves out the lines that show typed text, with the prompts that it was typed at.
func withoutEcho(text, typed, prompt string) string {
	if typed == "" {
		return text
	}
	var rest strings.Builder
	awaited := slices.Collect(strings.Lines(typed))
	for line := range strings.Lines(text) {
		// A password has no echo, so any of the typed lines may come next.
		if i := slices.IndexFunc(awaited, func(typed string) bool { return isEcho(line, typed, prompt) }); i >= 0 {
			awaited = awaited[i+1:]
		} else {
			rest.WriteString(line)
		}
	}
	return rest.String()
}

func isEcho(line, typed, prompt string) bool {
	line, typed = strings.TrimSpace(line), strings.TrimSpace(typed)
	if typed == "" {
		return line == strings.TrimSpace(prompt)
	}
	before, found := strings.CutSuffix(line, typed)
	last, _ := utf8.DecodeLastRuneInString(before)
	return found && !unicode.IsLetter(last) // "ready" is no echo of "y"
}

// started returns the condition that a new job has said what it has to say at its start.
func started(process *sandbox.Process) func() bool {
	return func() bool {
		if process.Tail(1) == "" {
			return process.Idle(500 * time.Millisecond)
		}
		return process.Idle(200 * time.Millisecond)
	}
}

// answered returns the condition that a program in a terminal waits for input, or has done nothing for a while.
func answered(process *sandbox.Process, patience time.Duration) func() bool {
	return func() bool { return process.WaitsForInput() || process.Idle(patience) }
}
