package zettcode_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// compacted opens a session whose prompts, all but the last, are only in the store.
func compacted(t *testing.T, prompts, size int) *zettcode.Client {
	p := newProject(t)
	change := store.Change{Session: store.NewSession(p.dir)}
	for seq := 1; seq <= prompts; seq++ {
		message := messages.User(messages.Text(strings.Repeat(".", size)))
		message.Seq = seq
		change.Messages = append(change.Messages, message)
	}
	summary := messages.User(messages.Text("summary"))
	summary.Seq, summary.Kind, summary.Compaction = prompts+1, messages.KindSummary, &messages.Compaction{KeepFrom: prompts}
	change.Messages = append(change.Messages, summary)
	change.Session.Messages, change.Session.LastSeq = summary.Seq, summary.Seq
	stored := store.New(p.store)
	check(t, errors.Join(stored.Save(t.Context(), change), stored.Close()))

	return p.open(with(echo), zettcode.WithResume(change.Session.ID))
}

func TestAReplayHoldsLittleOfALongSession(t *testing.T) {
	const prompts, size = 2000, 16 << 10
	session := compacted(t, prompts, size).Session()
	before, seq := measure().heapKB, 0
	for event, err := range session.Events(t.Context()) {
		check(t, err)
		prompted, ok := event.(messages.Prompted)
		if !ok {
			break
		}
		seq++
		equal(t, "seq", prompted.Message.Seq, seq)
		if seq%500 != 1 {
			continue
		}
		if held := (measure().heapKB - before) << 10; held > prompts*size/4 {
			t.Fatalf("the replay holds %d bytes at message %d", held, seq)
		}
	}
	equal(t, "prompts", seq, prompts)
}

func TestTheSessionChangesDuringAReplay(t *testing.T) {
	const prompts = 300
	begin := func(t *testing.T) (*zettcode.Client, *watcher) {
		client := compacted(t, prompts, 1)
		next, stop := iter.Pull2(client.Session().Events(t.Context()))
		t.Cleanup(stop)
		reader := &watcher{TB: t, next: next}
		until[messages.Prompted](reader)
		return client, reader
	}
	t.Run("a run follows it", func(t *testing.T) {
		client, reader := begin(t)
		must(client.Session().Prompt(t.Context(), "more"))
		_, past := until[messages.Replayed](reader)
		equal(t, "prompts", count[messages.Prompted](past), prompts-1)
		_, live := until[messages.Finished](reader)
		equal(t, "replies", count[messages.Replied](live), 1)
	})
	t.Run("a rewind starts it again", func(t *testing.T) {
		client, reader := begin(t)
		must(client.Session().Rewind(t.Context(), zettcode.RewindOptions{Before: 100, KeepFiles: true}))
		until[messages.Rewound](reader)
		_, past := until[messages.Replayed](reader)
		equal(t, "prompts", count[messages.Prompted](past), 99)
	})
	t.Run("a delete ends it", func(t *testing.T) {
		client, reader := begin(t)
		check(t, client.DeleteSession(t.Context(), client.Session().ID()))
		event, err, _ := reader.next()
		for event != nil {
			event, err, _ = reader.next()
		}
		equal(t, "not found", errors.Is(err, zettcode.ErrSessionNotFound), true)
	})
}

// inflated replaces the text of each reply that says "long", and streams it in one piece.
type inflated struct {
	providers.Provider
	text string
}

func (p inflated) Stream(ctx context.Context, request providers.Request, emit func(messages.Event)) (providers.Reply, error) {
	reply, err := p.Provider.Stream(ctx, request, func(messages.Event) {})
	if err == nil {
		if reply.Message.Text() == "long" {
			reply.Message.Parts[0].Text = p.text
		}
		emit(messages.TextDelta{Text: reply.Message.Text()})
	}
	return reply, err
}

// flood opens a session whose first run has 48 MB of events, and then asks for an approval.
func flood(t *testing.T) (session *zettcode.Session, steps int) {
	steps = 48
	p, text := newProject(t), strings.Repeat(".", 512<<10)
	var replies []scripted.Reply
	for i := range steps {
		name := fmt.Sprint(i, ".txt")
		p.write(name, name)
		replies = append(replies, scripted.Say("long").And("read_file", fmt.Sprintf(`{"path":%q}`, name)))
	}
	model := scripted.New(append(replies, shell("true"), scripted.Say("done"))...)
	client := p.open(zettcode.WithProvider(config.Model{Model: "scripted", ContextWindow: 1 << 30}, inflated{model, text}),
		zettcode.WithPermission(zettcode.Ask), zettcode.WithManualAnswers())
	return client.Session(), steps
}

func count[E zettcode.Event](events []zettcode.Event) (n int) {
	for _, event := range events {
		if _, ok := event.(E); ok {
			n++
		}
	}
	return n
}

func TestAStalledReaderOfEventsIsToldAndHoldsNobodyUp(t *testing.T) {
	session, steps := flood(t)
	stalled, attentive := watch(t, session), watch(t, session)
	check(t, session.Send("go"))
	request, all := until[messages.ApprovalRequested](attentive)
	equal(t, "replies for the reader that keeps up", count[messages.Replied](all), steps+1)
	check(t, session.Respond(messages.Response{ID: request.ID, Decision: messages.Deny}))
	until[messages.Finished](attentive)

	var kept []zettcode.Event
	event, err, _ := stalled.next()
	for ; event != nil; event, err, _ = stalled.next() {
		kept = append(kept, event)
	}
	equal(t, "error", errors.Is(err, zettcode.ErrReaderBehind), true)
	equal(t, "replies for the stalled reader", count[messages.Replied](kept), 32)
	equal(t, "replies when it reads again", count[messages.Replied](watch(t, session).past), steps+2)
}

// stallers start a run of [flood], and return a reader that it waits for.
var stallers = map[string]func(*testing.T, *zettcode.Session) *watcher{
	"Stream": func(t *testing.T, session *zettcode.Session) *watcher {
		next, stop := iter.Pull2(session.Stream(t.Context(), "go"))
		t.Cleanup(stop)
		reader := &watcher{TB: t, next: next}
		until[messages.RunStarted](reader)
		return reader
	},
	"Follow": func(t *testing.T, session *zettcode.Session) *watcher {
		next, stop := iter.Pull2(session.Follow(t.Context()))
		t.Cleanup(stop)
		reader := &watcher{TB: t, next: next}
		until[messages.Replayed](reader)
		check(t, session.Send("go"))
		return reader
	},
}

// awaitPause returns once a run of [flood] has 32 MB of events and waits for a reader.
func awaitPause(t *testing.T, attentive *watcher) {
	for range 32 {
		until[messages.ToolFinished](attentive)
	}
	stacks := make([]byte, 1<<20)
	eventually(t, "the pause", func() bool {
		return bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("(*subscription).await"))
	})
}

func TestARunWaitsForAReaderThatMustMissNothing(t *testing.T) {
	for name, stall := range stallers {
		t.Run(name, func(t *testing.T) {
			session, steps := flood(t)
			attentive := watch(t, session)
			stalled := stall(t, session)
			awaitPause(t, attentive)
			equal(t, "replies at the pause", count[messages.Replied](watch(t, session).past), 32)

			request, all := until[messages.ApprovalRequested](stalled)
			equal(t, "replies", count[messages.Replied](all), steps+1)
			check(t, session.Respond(messages.Response{ID: request.ID, Decision: messages.Deny}))
			finished, _ := until[messages.Finished](stalled)
			equal(t, "answer", finished.Text, "done")
		})
		t.Run(name+" cancelled", func(t *testing.T) {
			session, _ := flood(t)
			attentive := watch(t, session)
			stall(t, session)
			awaitPause(t, attentive)
			session.Cancel()
			finished, rest := until[messages.Finished](attentive)
			equal(t, "stop", finished.Stop, messages.StopCancelled)
			equal(t, "replies after the pause", count[messages.Replied](rest), 0)
		})
	}
}
