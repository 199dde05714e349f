package actors_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/proctest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
)

// scene is a client whose model first runs a command that does not end.
type scene struct {
	*testing.T
	dir    string
	model  *scripted.Model
	client *zettcode.Client
}

var (
	endless = scripted.Call("run_shell", `{"command":"sleep 600 & echo $! >> pids; echo started; wait"}`).And("write_file", `{"path":"later","content":""}`)
	quick   = scripted.Call("run_shell", `{"command":"echo works"}`)
)

func newScene(t *testing.T, replies ...scripted.Reply) *scene {
	t.Setenv("HOME", t.TempDir())
	s := &scene{T: t, dir: t.TempDir(), model: scripted.New(replies...)}
	t.Cleanup(func() {
		_ = s.client.Close()
		goleak.VerifyNone(t)
		if left := actors.Running(""); len(left) > 0 {
			t.Errorf("actors left: %v", left)
		}
	})
	s.open()
	return s
}

func (s *scene) open(more ...zettcode.Option) {
	var err error
	s.client, err = zettcode.New(s.dir, append(more, zettcode.WithProvider(config.Model{Model: "m"}, s.model), zettcode.WithPermission(zettcode.Full))...)
	if err != nil {
		s.Fatal(err)
	}
}

// crashAt runs a prompt with steering waiting, and crashes a role at the first event of a type.
func (s *scene) crashAt(eventType, role string) (finished messages.Finished) {
	started, crashed := 0, false
	for event := range s.client.Stream(s.Context(), "go") {
		switch event := event.(type) {
		case messages.ToolStarted:
			started++
		case messages.ToolFinished:
			started--
		case messages.Finished:
			finished = event
		}
		if event.Type() == eventType && !crashed {
			if err := s.client.Session().Steer("steering"); err != nil {
				s.Fatal(err)
			}
			actors.Crash(role)
			crashed = true
		}
	}
	if started != 0 {
		s.Errorf("%d calls were never reported as finished", started)
	}
	return finished
}

func (s *scene) failedWith(finished messages.Finished, want string) {
	s.Helper()
	if finished.Stop != messages.StopError || !strings.Contains(finished.Err.Error(), want) || len(finished.Unread) != 1 {
		s.Errorf("finished with %+v", finished)
	}
}

// ranOnceAndEnded checks the endless command while the client is still as the crash left it.
func (s *scene) ranOnceAndEnded() {
	s.Helper()
	data, _ := os.ReadFile(filepath.Join(s.dir, "pids"))
	pids := strings.Fields(string(data))
	if len(pids) != 1 {
		s.Fatalf("the command ran %d times", len(pids))
	}
	for deadline := time.Now().Add(10 * time.Second); proctest.Alive(pids[0]); {
		if time.Now().After(deadline) {
			s.Fatal("the command is still running")
		}
	}
}

// results checks what the model's last request was told by tools.
func (s *scene) results(want ...string) {
	s.Helper()
	requests := s.model.Requests()
	var got []string
	for _, message := range requests[len(requests)-1].Messages {
		if message.Role == messages.RoleTool {
			got = append(got, message.Text())
		}
	}
	for i := range want {
		if len(got) != len(want) || !strings.Contains(got[i], want[i]) {
			s.Fatalf("results %q, want %q", got, want)
		}
	}
}

func (s *scene) goOn() {
	s.Helper()
	if _, err := s.client.Prompt(s.Context(), "go on"); err != nil {
		s.Fatal(err)
	}
}

func TestACrashedProviderFailsItsCall(t *testing.T) {
	s := newScene(t, scripted.Reply{Text: "half", Hold: make(chan struct{})}, quick, scripted.Say("ok"))
	finished := s.crashAt("text_delta", "provider")
	s.failedWith(finished, "the provider crashed")
	if finished.Text != "half" {
		t.Errorf("the partial text is %q", finished.Text)
	}
	s.goOn()
	s.results("works")
}

func TestACrashedExecutorGivesErrorResults(t *testing.T) {
	s := newScene(t, endless, quick, scripted.Say("ok"))
	if finished := s.crashAt("tool_progress", "tool executor"); finished.Err != nil {
		t.Error(finished.Err)
	}
	s.results("the tool executor crashed", "no effect", "works")
	s.ranOnceAndEnded()
}

func TestACrashedSandboxKillsItsCommandsAndRestarts(t *testing.T) {
	s := newScene(t, endless, quick, scripted.Say("ok"))
	if finished := s.crashAt("tool_progress", "sandbox"); finished.Err != nil {
		t.Error(finished.Err)
	}
	s.results("the sandbox crashed", "later", "works")
	s.ranOnceAndEnded()
}

func TestACrashedSessionIsRebuiltFromTheStore(t *testing.T) {
	s := newScene(t, endless, quick, scripted.Say("ok"))
	s.failedWith(s.crashAt("tool_progress", "session"), "the session crashed")
	s.goOn()
	s.results("unknown", "unknown", "works")
	s.ranOnceAndEnded()
}

func TestACrashedWorkspaceClosesTheClient(t *testing.T) {
	s := newScene(t, endless, quick, scripted.Say("ok"))
	s.failedWith(s.crashAt("tool_progress", "workspace"), "the workspace crashed")
	s.ranOnceAndEnded()
	_, refused := s.client.Prompt(t.Context(), "go on")
	for _, err := range []error{refused, s.client.Close()} {
		if !errors.Is(err, zettcode.ErrClosed) || !strings.Contains(err.Error(), "the workspace crashed") {
			t.Error(err)
		}
	}
	s.open(zettcode.WithContinue())
	s.goOn()
	s.results("unknown", "unknown", "works")
}

func TestACrashedSubagentGivesItsParentAnErrorResult(t *testing.T) {
	s := newScene(t, scripted.Call("task", `{"description":"d","prompt":"p"}`), endless, quick, scripted.Say("ok"))
	crashed := make(chan struct{})
	go func() {
		defer close(crashed)
		for t.Context().Err() == nil {
			if data, _ := os.ReadFile(filepath.Join(s.dir, "pids")); len(data) > 0 {
				actors.Crash("subagent")
				return
			}
			time.Sleep(time.Millisecond)
		}
	}()
	s.goOn()
	<-crashed
	s.results("the subagent crashed", "works")
	s.ranOnceAndEnded()
}
