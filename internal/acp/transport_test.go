//go:build unix

package acp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	protocol "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/internal/testkit/proctest"
)

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":7}}`

func TestEveryLineIsAnsweredAlsoWhenTheInputEndsAtOnce(t *testing.T) {
	p := newProject(t)
	huge := `{"jsonrpc":"2.0","id":"big","method":"session/prompt","params":"` + strings.Repeat("x", maxLine) + `"}`
	var out bytes.Buffer
	p.check(Serve(t.Context(), strings.NewReader("hello\r\n\r\n"+huge+"\n"+initialize), &out, p.options()))
	p.holds(out.String(), `"id":null,"error":{"code":-32700`, `"id":"big","error":{"code":-32600,"message":"the message is over 10 MB`, `"protocolVersion":1`)
	equal(t, strings.Count(out.String(), "\n"), 3)
}

func FuzzInput(f *testing.F) {
	for _, seed := range []string{initialize, `[1]`, `null`, `{"id":null,"method":"x"}`, `{"id":{},"method":"x"}`, `{"jsonrpc":2,"id":1,"method":"x"}`, `{"id":1,"method":"x","error":1}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		var out bytes.Buffer
		w := newTransport(&out)
		library := protocol.NewConnection(nil, w, w.incoming)
		library.SetLogger(quiet)
		w.receive(strings.NewReader(input))
		equal(t, w.drain(), nil)
		equal(t, w.unanswered.Load(), 0)
		for line := range bytes.Lines(out.Bytes()) {
			equal(t, json.Valid(line), true)
		}
	})
}

func TestUpdatesFollowTheAnswerThatNamesTheSession(t *testing.T) {
	p := newProject(t)
	in, out, _ := p.serve(script())
	lines := bufio.NewScanner(out)
	for id := range 10 {
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":"session/new","params":{"cwd":%q,"mcpServers":[]}}`+"\n", id, p.dir)
		lines.Scan()
		session := gjson.Get(lines.Text(), "result.sessionId").Raw
		lines.Scan()
		p.holds(lines.Text(), `"sessionId":`+session+",", "available_commands_update")
	}
}

// slow is an editor that falls far behind.
type slow struct {
	protocol.Client
	got int
}

func (s *slow) SessionUpdate(context.Context, protocol.SessionNotification) error {
	s.got++
	if s.got == 1 {
		time.Sleep(time.Second)
	}
	return nil
}

func TestSlowEditorIsNotOverrun(t *testing.T) {
	t.Parallel()
	reader, writer := io.Pipe()
	answers, answer := io.Pipe()
	defer reader.Close()
	defer answers.Close()
	client := protocol.NewClientSideConnection(&slow{}, answer, reader)
	client.SetLogger(quiet)
	e := &editor{AgentSideConnection: protocol.NewAgentSideConnection(&agent{}, writer, answers)}
	e.SetLogger(quiet)
	go func() { <-client.Done(); reader.Close(); answers.Close() }()
	for range 3 * window {
		e.update("id", protocol.UpdatePlan())
	}
	select {
	case <-client.Done():
		t.Error("the editor hung up")
	default:
	}
}

func TestEndOfInputStoresTheRunAndEndsItsCommand(t *testing.T) {
	p := newProject(t)
	s := p.connect(script(shell("echo $$ > pid; echo $((40+2)); exec sleep 60"))).open()
	stop := s.begin("wait")
	s.await(`\n42\n`)
	p.check(s.leave())
	equal(t, <-stop, protocol.StopReasonCancelled)
	equal(t, proctest.Alive(p.read("pid")), false)
	v := must(p.connect(script()).load(s.id)).view()
	equal(t, v.user, "wait")
	p.holds(asJSON(v.calls[0]), `"failed"`, `\n42\n`)
}
