package mail

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/filelock"
	"github.com/zettcode/zettcode/messages"
)

// exchangeTimeout bounds one exchange.
const exchangeTimeout = 5 * time.Second

// address is how to reach a router. It is published in a file that only its user can read, and is
// valid while the router holds the lock beside that file.
type address struct {
	Socket string `json:"socket"`
	Token  string `json:"token"`
}

// A connection carries one request and its response.
type (
	request struct {
		Token    string    `json:"token"`
		Envelope *Envelope `json:"letter,omitempty"`
		// Expires keeps a process that was suspended from delivering a message after its sender's timeout.
		Expires time.Time `json:"expires"`
	}
	response struct {
		Peers []messages.Peer `json:"peers,omitempty"`
		Error string          `json:"error,omitempty"`
	}
)

// listener is where other routers reach this one.
type listener struct {
	name   string
	answer func(context.Context, *Envelope) ([]messages.Peer, error)
	cancel context.CancelFunc
	all    sync.WaitGroup
}

func listen(dir string, answer func(context.Context, *Envelope) ([]messages.Peer, error), report func(error)) *listener {
	ctx, cancel := context.WithCancel(context.Background())
	l := &listener{name: rand.Text()[:12], answer: answer, cancel: cancel}
	l.all.Go(func() {
		if err := l.serve(ctx, filepath.Join(dir, l.name)); ctx.Err() == nil {
			report(err)
		}
	})
	return l
}

func (l *listener) close() {
	l.cancel()
	l.all.Wait()
}

func (l *listener) serve(ctx context.Context, base string) error {
	lock, err := filelock.Try(base + ".lock")
	if err != nil {
		return err
	}
	defer lock.Release()
	// The path of a socket may be only about 100 bytes long, so it cannot lie beside the address file.
	private, err := os.MkdirTemp("", "zettcode-mail")
	if err != nil {
		return err
	}
	own := address{Socket: filepath.Join(private, "s"), Token: rand.Text()}
	defer own.remove(base)
	socket, err := net.Listen("unix", own.Socket)
	if err != nil {
		return err
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	encoded, _ := json.Marshal(own)
	if err := os.WriteFile(base+".json", encoded, 0o600); err != nil {
		return err
	}
	for {
		connection, err := socket.Accept()
		if err != nil {
			return err
		}
		l.all.Go(func() { l.handle(ctx, connection, own.Token) })
	}
}

func (a address) remove(base string) {
	_ = os.Remove(base + ".json")
	if a.Socket != "" {
		_ = os.Remove(a.Socket)
		_ = os.Remove(filepath.Dir(a.Socket))
	}
}

func (l *listener) handle(ctx context.Context, connection net.Conn, token string) {
	const largestRequest = 1 << 20
	ctx, cancel := context.WithTimeout(ctx, exchangeTimeout)
	defer cancel()
	context.AfterFunc(ctx, func() { connection.Close() })
	var received request
	if json.NewDecoder(io.LimitReader(connection, largestRequest)).Decode(&received) != nil ||
		subtle.ConstantTimeCompare([]byte(received.Token), []byte(token)) != 1 || time.Now().After(received.Expires) {
		return
	}
	peers, err := l.answer(ctx, received.Envelope)
	answer := response{Peers: peers}
	if err != nil {
		answer.Error = err.Error()
	}
	_ = json.NewEncoder(connection).Encode(answer)
}

func (a address) call(ctx context.Context, envelope *Envelope) (answer response, err error) {
	ctx, cancel := context.WithTimeout(ctx, exchangeTimeout)
	defer cancel()
	connection, err := new(net.Dialer).DialContext(ctx, "unix", a.Socket)
	if err != nil {
		return answer, fmt.Errorf("its process is gone (%w)", err)
	}
	context.AfterFunc(ctx, func() { connection.Close() })
	expires, _ := ctx.Deadline()
	if err = json.NewEncoder(connection).Encode(request{a.Token, envelope, expires}); err == nil {
		err = json.NewDecoder(connection).Decode(&answer)
	}
	switch {
	case err != nil:
		return answer, fmt.Errorf("its process did not answer (%w)", err)
	case answer.Error != "":
		return answer, errors.New(answer.Error)
	}
	return answer, nil
}

// liveAddresses reads the addresses other than one's own, and removes those of dead processes.
func liveAddresses(dir, own string) (live []address) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name, isAddress := strings.CutSuffix(entry.Name(), ".json")
		if !isAddress || name == own {
			continue
		}
		base := filepath.Join(dir, name)
		var found address
		data, _ := os.ReadFile(base + ".json")
		valid := json.Unmarshal(data, &found) == nil
		if lock, err := filelock.Try(base + ".lock"); err == nil {
			found.remove(base)
			lock.Release()
		} else if valid && errors.Is(err, filelock.ErrHeld) {
			live = append(live, found)
		}
	}
	return live
}
