package view

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/clipboard"
	"github.com/zettcode/zettcode/view/internal/term"
	"github.com/zettcode/zettcode/view/internal/text"
)

// screen is what the loop shows: the set-up, or the app.
type screen interface {
	handle(term.Event)
	frame(width, height int) frame
}

// frame is one picture of the screen.
type frame struct {
	title  string
	lines  []text.Line
	cursor term.Point
	// expires is when the picture will change by itself. At zero nothing runs until the next event.
	expires time.Duration
}

// Frames of a stream are spaced to take about a hundredth of a core, within these bounds.
const (
	shortestPause = 16 * time.Millisecond
	longestPause  = tickLength
	pausePerCost  = 100
)

// loop runs a screen on a terminal. Other goroutines reach it only through post and postPaced.
type loop struct {
	ctx      context.Context
	cancel   context.CancelFunc
	terminal *term.Terminal
	workers  sync.WaitGroup
	done     bool

	mu    sync.Mutex
	queue []func()
	// panics are those of the goroutines.
	panics error
	// pacer wakes the loop for paced work, at nextFrame.
	pacer     *time.Timer
	nextFrame time.Time
}

func newLoop(ctx context.Context) *loop {
	l := new(loop)
	l.ctx, l.cancel = context.WithCancel(ctx)
	return l
}

func (l *loop) open(device string) (err error) {
	l.terminal, err = term.Open(device)
	if err == nil {
		l.pacer = time.AfterFunc(0, l.terminal.Wake)
		context.AfterFunc(l.ctx, l.terminal.Wake)
	}
	return err
}

func (l *loop) close() {
	if l.terminal != nil {
		l.pacer.Stop()
		l.terminal.Close()
	}
	l.cancel()
}

func (l *loop) quit() { l.done = true }

func (l *loop) copy(s string) {
	l.terminal.Copy(s)
	// Either way may be closed, as over SSH or in a terminal without OSC 52. Neither can tell.
	l.spawn(func() { _ = clipboard.Write(context.WithoutCancel(l.ctx), s) })
}

// run takes events until the screen quits.
func (l *loop) run(s screen) {
	expiry := time.AfterFunc(time.Hour, l.terminal.Wake)
	defer expiry.Stop()
	var painted time.Time
	var cost time.Duration
	for l.done = false; !l.done && l.ctx.Err() == nil; {
		if !l.terminal.Pending() || time.Since(painted) > longestPause {
			painted = time.Now()
			f := s.frame(l.terminal.Size())
			l.terminal.SetTitle("◈ zettcode · " + f.title)
			l.terminal.Paint(f.lines, f.cursor)
			cost = (3*cost + time.Since(painted)) / 4
			expiry.Stop()
			if f.expires > 0 {
				expiry.Reset(f.expires)
			}
		}
		event := l.terminal.Next()
		if event == (term.Closed{}) {
			break
		}
		for _, work := range l.take(min(max(pausePerCost*cost, shortestPause), longestPause)) {
			work()
		}
		s.handle(event)
	}
}

func (l *loop) take(pause time.Duration) []func() {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue := l.queue
	if len(queue) > 0 {
		l.queue, l.nextFrame = nil, time.Now().Add(pause)
		l.pacer.Stop()
	}
	return queue
}

// post has the loop run a function, and paint at once.
func (l *loop) post(work func()) {
	l.mu.Lock()
	l.queue = append(l.queue, work)
	l.mu.Unlock()
	l.terminal.Wake()
}

// postPaced is post for what comes faster than anyone can read.
// The event that ends a stream is not paced, so its last delta never waits.
func (l *loop) postPaced(work func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queue = append(l.queue, work)
	if len(l.queue) == 1 {
		l.pacer.Reset(time.Until(l.nextFrame))
	}
}

// spawn starts a goroutine whose panic ends the screen in good order.
func (l *loop) spawn(work func()) {
	l.workers.Go(func() {
		defer func() {
			if value := recover(); value != nil {
				failure := logging.Panic(l.ctx, value)
				l.mu.Lock()
				defer l.mu.Unlock()
				l.panics = errors.Join(l.panics, failure)
				l.cancel()
			}
		}()
		work()
	})
}

// wait waits for the goroutines, and returns their panics.
func (l *loop) wait() error {
	l.workers.Wait()
	return l.panics
}

// background implements [runner].
func (l *loop) background(work func(context.Context) func()) context.CancelFunc {
	ctx, cancel := context.WithCancel(l.ctx)
	l.spawn(func() {
		then := unlessDone(ctx, work(ctx))
		l.post(func() {
			defer cancel()
			then()
		})
	})
	return cancel
}

// awaitPosted waits until the loop has run all that was posted so far.
func (l *loop) awaitPosted(ctx context.Context) {
	done := make(chan struct{})
	l.post(func() { close(done) })
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// maxPosted is how many events may wait for the loop. The store is read faster than they are shown, and a terminal can stall.
const maxPosted = 1024

// subscribe passes events to the loop. Nothing is called once it is cancelled.
func (l *loop) subscribe(events eventStream, apply func(messages.Event), end func(error)) context.CancelFunc {
	ctx, cancel := context.WithCancel(l.ctx)
	l.spawn(func() {
		var failure error
		live, posted := false, 0
		for event, err := range events(ctx) {
			if err != nil {
				failure = err
				break
			}
			paced := !live
			switch event.(type) {
			case messages.TextDelta, messages.ReasoningDelta, messages.ToolProgress, messages.SubagentUpdated:
				paced = true
			case messages.Replayed:
				live, paced = true, false
			case messages.Rewound:
				live, paced = false, true
			}
			if work := unlessDone(ctx, func() { apply(event) }); paced {
				l.postPaced(work)
			} else {
				l.post(work)
			}
			posted++
			if posted%maxPosted == 0 {
				l.awaitPosted(ctx)
			}
		}
		l.post(unlessDone(ctx, func() { end(failure) }))
	})
	return cancel
}

func unlessDone(ctx context.Context, work func()) func() {
	return func() {
		if ctx.Err() == nil {
			work()
		}
	}
}
