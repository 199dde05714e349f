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

// resident is one session that passes on what it gets.
type resident struct {
	id  string
	got func(Envelope)
}

func (r resident) Peers(context.Context) ([]messages.Peer, error) {
	return []messages.Peer{{ID: r.id, Workspace: "/My 项目"}}, nil
}

func (r resident) Deliver(_ context.Context, letter Envelope) error { r.got(letter); return nil }

func TestMain(m *testing.M) {
	if dir := os.Getenv("MAIL_TEST_OFFICE"); dir != "" {
		Open(dir, resident{"bbbbbb", func(l Envelope) { fmt.Println(l.From.Handle, l.Text) }}, func(err error) { panic(err) })
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	goleak.VerifyTestMain(m)
}

// neighbour opens an office here and one in another process, which prints its letters.
func neighbour(t testing.TB) (*Router, *exec.Cmd, *bufio.Scanner) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	office := Open(dir, resident{id: "aaaaaa"}, func(err error) { t.Error(err) })
	process := exec.Command(os.Args[0])
	process.Env = append(os.Environ(), "MAIL_TEST_OFFICE="+dir)
	output, _ := process.StdoutPipe()
	_, _ = process.StdinPipe()
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = process.Process.Kill(); _ = process.Wait(); office.HasPeers(); office.Close() })
	for deadline := time.Now().Add(30 * time.Second); !office.HasPeers(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the other office never opened")
		}
	}
	return office, process, bufio.NewScanner(output)
}

func TestOnlyTheHolderOfTheTokenGetsIn(t *testing.T) {
	office, process, letters := neighbour(t)
	stranger := office.neighbours()[0]
	stranger.Token = "made-up"
	if _, err := stranger.ask(t.Context(), &Envelope{Text: "forged"}); err == nil {
		t.Error("a wrong token got an answer")
	}
	if err := office.Send(t.Context(), messages.Sender{ID: "aaaaaa"}, "@MY-项目-bbbb", "real"); err != nil || !letters.Scan() || letters.Text() != "my-项目-aaaa real" {
		t.Errorf("%v, %q", err, letters.Text())
	}
	files, _ := filepath.Glob(filepath.Join(office.dir, "*.json"))
	for _, path := range append(files, office.dir, filepath.Dir(stranger.Socket)) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v", path, err)
		}
	}

	_ = process.Process.Kill()
	_ = process.Wait()
	if err := office.Send(t.Context(), messages.Sender{ID: "aaaaaa"}, "bbbbbb", "late"); err == nil {
		t.Error("a letter to a dead process passed")
	}
	if _, err := os.Stat(filepath.Dir(stranger.Socket)); err == nil {
		t.Error("the dead process's socket is left")
	}
}

func BenchmarkALetterCrossesProcesses(b *testing.B) {
	office, _, letters := neighbour(b)
	for b.Loop() {
		clear(office.sent)
		if err := office.Send(b.Context(), messages.Sender{ID: "aaaaaa"}, "bbbbbb", "hello"); err != nil || !letters.Scan() {
			b.Fatal(err)
		}
	}
}
