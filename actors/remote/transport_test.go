// See RACE in the Makefile.
//go:build !race || blindgrpclog

package remote

import (
	"context"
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
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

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
	if err := l.transport.send(w.Invitation.Address, frame{Version: version + 1, ID: "id", Parent: l.self, Request: &request{Op: opStatus}}); err != nil {
		t.Fatal(err)
	}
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
