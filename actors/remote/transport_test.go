// See RACE in the Makefile.
//go:build !race || blindgrpclog

package remote

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	remoting "github.com/asynkron/protoactor-go/remote"
	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/zettcode/zettcode/actors"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(settled{m}) }

// settled waits after the tests for connections that are failing. A last frame can find its peer closed,
// and protoactor then sleeps for 2 s, which nothing interrupts, before it ends the connection.
type settled struct{ *testing.M }

func (m settled) Run() int {
	code := m.M.Run()
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); {
		if err := goleak.Find(); err == nil || !strings.Contains(err.Error(), "(*endpointWriter).initialize") {
			break
		}
	}
	return code
}

func connected(t *testing.T) (*Worker, *link) {
	w, err := StartWorker(t.Context(), WorkerOptions{Name: "w", Listen: "127.0.0.1:0", Identity: filepath.Join(t.TempDir(), "id"), Cache: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Close)
	l, err := dial(t.Context(), w.Invitation)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.close)
	return w, l
}

func TestAnotherVersionIsRefusedInWords(t *testing.T) {
	w, l := connected(t)
	answer := make(chan frame, 1)
	l.mu.Lock()
	l.waiting["id"] = waiter{answer: answer}
	l.mu.Unlock()
	data, _ := frame{Version: version + 1, ID: "id", Link: l.peer.link, Parent: l.self, Request: &request{Op: opStatus}}.encode()
	l.peer.transport.send(w.Invitation.Address, data)
	if f := <-answer; f.Reply != nil || !strings.Contains(f.Error, "Install the same version") {
		t.Errorf("got %+v", f)
	}
}

func TestAParentCannotUseAnothersTask(t *testing.T) {
	w, owner := connected(t)
	other, err := dial(t.Context(), w.Invitation)
	if err != nil {
		t.Fatal(err)
	}
	defer other.close()
	chunk := request{Op: opChunk, Task: "secret", Data: []byte("x")}
	if _, err := owner.call(t.Context(), chunk, nil); err != nil {
		t.Fatal(err)
	}
	if _, err := other.call(t.Context(), chunk, nil); err == nil {
		t.Error("the request passed")
	}
	if err := other.refresh(t.Context()); err != nil || other.status.Load().Others != 1 {
		t.Errorf("%v, %+v", err, other.status.Load())
	}
}

// withTask opens a task that has only a pack, and returns where its loss is reported.
func withTask(t *testing.T, l *link) <-chan error {
	lost := make(chan error, 1)
	task := openTask{t.Context(), actors.CheckoutOptions{Lost: func(err error) { lost <- err }, Notify: func(string) {}}}
	_, err := l.call(t.Context(), request{Op: opChunk, Task: "task"}, nil)
	if err = errors.Join(err, l.trackTask("task", task)); err != nil {
		t.Fatal(err)
	}
	return lost
}

func TestEachRequestRunsOnceThoughConnectionsBreak(t *testing.T) {
	w, l := connected(t)
	withTask(t, l)
	toWorker, toParent := func() { l.peer.transport.disconnect(l.worker.Address) }, func() { w.transport.disconnect(l.self) }
	// With both, the request has run and its reply is held up, so it is sent again.
	both := func() { toParent(); time.AfterFunc(heartbeat/20, toWorker) }
	for i, cut := range []func(){toWorker, toParent, both} {
		cut()
		if _, err := l.call(t.Context(), request{Op: opChunk, Task: "task", Data: []byte{'a' + byte(i)}}, nil); err != nil {
			t.Fatal(err)
		}
	}
	w.mu.Lock()
	task := w.tasks["task"]
	w.mu.Unlock()
	task.mu.Lock()
	defer task.mu.Unlock()
	if pack, _ := io.ReadAll(io.NewSectionReader(task.pack, 0, 100)); string(pack) != "abc" {
		t.Errorf("the worker got %q", pack)
	}
}

// A script's next run has the parent_address of the last, which the worker may not have given up yet.
func TestANewParentTakesOverAnAddress(t *testing.T) {
	t.Parallel()
	w, l := connected(t)
	entry := w.Invitation
	entry.ParentAddress = l.self
	for range 3 {
		withTask(t, l)
		l.close()
		var err error
		if l, err = dial(t.Context(), entry); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(l.close)
		for left := 1; left > 0; left = l.status.Load().Others {
			if err := l.refresh(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// A task is only open once its pack has arrived.
func TestAConnectionMayBreakBeforeATaskIsOpen(t *testing.T) {
	t.Parallel()
	w, l := connected(t)
	l.peer.transport.disconnect(l.worker.Address)
	w.transport.disconnect(l.self)
	if _, err := l.call(t.Context(), request{Op: opChunk, Task: "task"}, nil); err != nil {
		t.Error(err)
	}
}

func TestAParentLearnsThatItWasGivenUp(t *testing.T) {
	w, l := connected(t)
	lost := withTask(t, l)
	w.mu.Lock()
	w.parents[l.self].end(errSilent)
	w.mu.Unlock()
	if err := <-lost; !strings.Contains(err.Error(), "has dropped the task") {
		t.Error(err)
	}
}

func FuzzFramesAreAcceptedOnceAndInOrder(f *testing.F) {
	f.Add(`{"seq":1,"ack":2} {"seq":1} {"seq":3,"ack":9} {"seq":2,"ack":-1} {"ack":3}`)
	f.Fuzz(func(t *testing.T, frames string) {
		p := newPeer(t.Context(), nil, "", "")
		p.markDisconnected()
		for range 3 {
			_ = p.send(frame{})
		}
		var next frame
		for last, in := 0, json.NewDecoder(strings.NewReader(frames)); in.Decode(&next) == nil; next = (frame{}) {
			if p.accept(next) && next.Seq != 0 {
				last++
				if next.Seq != last {
					t.Fatalf("frame %d came in place of %d", next.Seq, last)
				}
			}
		}
	})
}

func TestOnlyFramesFromTheInvitedGetIn(t *testing.T) {
	w, l := connected(t)
	seed, _ := encoding.DecodeString(w.Invitation.Token)
	peer, _ := encoding.DecodeString(w.Invitation.PublicKey)
	invited, _ := mutualTLS(seed, peer)
	anonymous := invited.Clone()
	anonymous.Certificates = nil
	batch := func(typeName, target string, index int32) *remoting.RemoteMessage {
		return &remoting.RemoteMessage{MessageType: &remoting.RemoteMessage_MessageBatch{MessageBatch: &remoting.MessageBatch{
			TypeNames: []string{typeName}, Targets: []*actor.PID{{Id: target}}, Envelopes: []*remoting.MessageEnvelope{{TypeId: index}},
		}}}
	}
	const bytes = "google.protobuf.BytesValue"
	for name, test := range map[string]struct {
		secure  credentials.TransportCredentials
		message *remoting.RemoteMessage
	}{
		"no TLS":           {insecure.NewCredentials(), batch(bytes, inbox, 0)},
		"no certificate":   {credentials.NewTLS(anonymous), batch(bytes, inbox, 0)},
		"an unknown type":  {credentials.NewTLS(invited), batch("no.Such", inbox, 0)},
		"a stop":           {credentials.NewTLS(invited), batch("actor.Stop", inbox, 0)},
		"another actor":    {credentials.NewTLS(invited), batch(bytes, "activator", 0)},
		"a wrong position": {credentials.NewTLS(invited), batch(bytes, inbox, 7)},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		connection, _ := grpc.NewClient("passthrough:///"+w.Invitation.Address, grpc.WithTransportCredentials(test.secure), grpc.WithNoProxy())
		client := remoting.NewRemotingClient(connection)
		_, unary := client.ListProcesses(ctx, &remoting.ListProcessesRequest{})
		stream, err := client.Receive(ctx)
		if err == nil {
			_ = stream.Send(test.message)
			_, err = stream.Recv()
		}
		if unary == nil || err == nil || ctx.Err() != nil {
			t.Errorf("%s was not refused", name)
		}
		cancel()
		connection.Close()
	}
	if err := l.refresh(t.Context()); err != nil {
		t.Errorf("the worker did not go on: %v", err)
	}
}
