package remote

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	remoting "github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/zettcode/zettcode/actors"
)

// inbox is the one actor that a peer may address.
// Its name is the same in every version, so that two versions can tell that they differ.
const inbox = "desk"

// starting keeps two starts from setting gRPC's logger at once.
var starting sync.Mutex

// transport is an actor system of its own that exchanges frames with the holder of one key.
type transport struct {
	system *actor.ActorSystem
	remote *remoting.Remote
	inbox  *actor.PID
}

// listen listens on an address. Neither receive nor broken may block; broken gets the address of a connection that failed.
func listen(address string, tlsConfig *tls.Config, receive func(frame), broken func(address string)) (t *transport, err error) {
	host, portText, err := net.SplitHostPort(address)
	port, notNumber := strconv.Atoi(portText)
	if err != nil || notNumber != nil {
		return nil, fmt.Errorf("%q is not an address. Write HOST:PORT, such as 0.0.0.0:7700", address)
	}
	secure := credentials.NewTLS(tlsConfig)
	config := remoting.Configure(address[:len(address)-len(portText)-1], port,
		remoting.WithEndpointWriterQueueSize(64), remoting.WithEndpointWriterBatchSize(1),
		remoting.WithDialOptions(grpc.WithTransportCredentials(secure), grpc.WithNoProxy()),
		remoting.WithServerOptions(grpc.Creds(secure), grpc.MaxRecvMsgSize(largestFrame), grpc.ConnectionTimeout(idleTimeout),
			grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute}), grpc.UnaryInterceptor(refuseUnary), grpc.StreamInterceptor(filterStream)))
	config.MaxRetryCount = 1

	t = &transport{system: actors.NewSystem()}
	t.remote = remoting.NewRemote(t.system, config)
	t.system.EventStream.Subscribe(func(event any) {
		if terminated, ok := event.(*remoting.EndpointTerminatedEvent); ok {
			broken(terminated.Address)
		}
	})
	// The library panics when it cannot listen.
	defer func() {
		if reason := recover(); reason != nil {
			t, err = nil, fmt.Errorf("%v. Choose a free port on an address of this machine, not %s", reason, net.JoinHostPort(host, portText))
		}
	}()
	starting.Lock()
	defer starting.Unlock()
	t.remote.Start()
	t.inbox, err = t.system.Root.SpawnNamed(actor.PropsFromFunc(func(c actor.Context) {
		var f frame
		if data, ok := c.Message().(*wrapperspb.BytesValue); ok {
			// The frame of another version may decode only in part, which is enough to refuse it.
			if err := json.Unmarshal(data.GetValue(), &f); err == nil || f.Version != version {
				receive(f)
			}
		}
	}), inbox)
	return t, err
}

func (t *transport) port() string {
	_, port, _ := net.SplitHostPort(t.system.Address())
	return port
}

func (t *transport) send(address string, encoded []byte) {
	t.system.Root.Send(actor.NewPID(address, inbox), wrapperspb.Bytes(encoded))
}

// disconnect closes the connection to an address.
func (t *transport) disconnect(address string) {
	t.system.EventStream.Publish(&remoting.EndpointTerminatedEvent{Address: address})
}

// close does not use the library's graceful shutdown, which waits for the peer.
func (t *transport) close() {
	t.remote.Shutdown(false)
	t.system.Root.Stop(t.inbox)
}

var errNotAFrame = errors.New("only frames for the inbox are taken")

func refuseUnary(context.Context, any, *grpc.UnaryServerInfo, grpc.UnaryHandler) (any, error) {
	return nil, errNotAFrame
}

func filterStream(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return handler(server, filteredStream{stream})
}

// filteredStream passes only frames for the inbox. The library would let a peer stop any actor, and panics on what it does not know.
type filteredStream struct{ grpc.ServerStream }

func (s filteredStream) RecvMsg(message any) error {
	if err := s.ServerStream.RecvMsg(message); err != nil {
		return err
	}
	batch := message.(*remoting.RemoteMessage).GetMessageBatch()
	if batch == nil {
		return nil
	}
	stray := func(e *remoting.MessageEnvelope) bool {
		return e.GetTypeId() != 0 || e.GetTarget() != 0 || e.GetSender() != 0 || e.GetSerializerId() != 0 || e.GetTargetRequestId() != 0
	}
	targets := batch.GetTargets()
	if !slices.Equal(batch.GetTypeNames(), []string{"google.protobuf.BytesValue"}) || len(targets) != 1 || targets[0].GetId() != inbox ||
		slices.ContainsFunc(batch.GetEnvelopes(), stray) {
		return errNotAFrame
	}
	// The peer may know us by another address, and the library would forward the frame there.
	targets[0].Address = "nonhost"
	return nil
}
