//go:build unix

package mail

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/zettcode/zettcode/messages"
)

// fakeSessions is one session that passes on what it gets.
type fakeSessions struct {
	id  string
	got func(Envelope)
}

func (s fakeSessions) Peers(context.Context) ([]messages.Peer, error) {
	return []messages.Peer{{ID: s.id, Workspace: "/My 项目"}}, nil
}

func (s fakeSessions) Deliver(_ context.Context, envelope Envelope) error {
	s.got(envelope)
	return nil
}

func TestMain(m *testing.M) {
	if dir := os.Getenv("MAIL_TEST_OFFICE"); dir != "" {
		Open(dir, fakeSessions{"bbbbbb", func(l Envelope) { fmt.Println(l.From.Handle, l.Text) }}, func(err error) { panic(err) })
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	goleak.VerifyTestMain(m)
}

// otherProcess opens a router here and one in another process, which prints its messages.
func otherProcess(t testing.TB) (*Router, *exec.Cmd, *bufio.Scanner) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	router := Open(dir, fakeSessions{id: "aaaaaa"}, func(err error) { t.Error(err) })
	process := exec.Command(os.Args[0])
	process.Env = append(os.Environ(), "MAIL_TEST_OFFICE="+dir)
	output, _ := process.StdoutPipe()
	_, _ = process.StdinPipe()
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = process.Process.Kill(); _ = process.Wait(); router.HasPeers(); router.Close() })
	for deadline := time.Now().Add(30 * time.Second); !router.HasPeers(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the other router never opened")
		}
	}
	return router, process, bufio.NewScanner(output)
}

func TestARequestNeedsTheToken(t *testing.T) {
	router, process, received := otherProcess(t)
	stranger := router.otherRouters()[0]
	stranger.Token = "made-up"
	if _, err := stranger.call(t.Context(), &Envelope{Text: "forged"}); err == nil {
		t.Error("a wrong token got an answer")
	}
	if err := router.Send(t.Context(), messages.Sender{ID: "aaaaaa"}, "@MY-项目-bbbb", "real"); err != nil || !received.Scan() || received.Text() != "my-项目-aaaa real" {
		t.Errorf("%v, %q", err, received.Text())
	}
	files, _ := filepath.Glob(filepath.Join(router.dir, "*.json"))
	for _, path := range append(files, router.dir, filepath.Dir(stranger.Socket)) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v", path, err)
		}
	}

	_ = process.Process.Kill()
	_ = process.Wait()
	if err := router.Send(t.Context(), messages.Sender{ID: "aaaaaa"}, "bbbbbb", "late"); err == nil {
		t.Error("a message to a dead process passed")
	}
	if _, err := os.Stat(filepath.Dir(stranger.Socket)); err == nil {
		t.Error("the dead process's socket is left")
	}
}

func BenchmarkAMessageCrossesProcesses(b *testing.B) {
	router, _, received := otherProcess(b)
	for b.Loop() {
		clear(router.sent)
		if err := router.Send(b.Context(), messages.Sender{ID: "aaaaaa"}, "bbbbbb", "hello"); err != nil || !received.Scan() {
			b.Fatal(err)
		}
	}
}
