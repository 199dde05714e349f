package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	protocol "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

const (
	// maxLine is the library's limit, at which it would drop the connection and every session with it.
	maxLine = 10 << 20
	// drainTimeout bounds the wait for the last answers.
	drainTimeout = 3 * time.Second
)

// transport stands between the streams and the library. It answers the lines that the
// library would not, and knows when every request has had its answer.
type transport struct {
	incoming *io.PipeReader
	forward  *io.PipeWriter

	writing sync.Mutex
	out     io.Writer

	unanswered atomic.Int64
	answered   chan struct{}
	ending     sync.Once
	cause      error
}

func newTransport(out io.Writer) *transport {
	t := &transport{out: out, answered: make(chan struct{}, 1)}
	t.incoming, t.forward = io.Pipe()
	return t
}

// end ends the library's input. The first cause counts.
func (t *transport) end(cause error) {
	t.ending.Do(func() {
		t.cause = cause
		t.forward.Close()
	})
}

// drain waits for the answers that are due, and returns why the connection ended.
func (t *transport) drain() error {
	t.end(nil)
	for expired := time.After(drainTimeout); t.unanswered.Load() > 0; {
		select {
		case <-t.answered:
		case <-expired:
			return t.cause
		}
	}
	return t.cause
}

func (t *transport) receive(in io.Reader) {
	lines := bufio.NewReaderSize(in, 64<<10)
	for {
		line, err := readLine(lines)
		if t.handleLine(line) != nil || errors.Is(err, io.EOF) {
			t.end(nil)
			return
		}
		if err != nil {
			t.end(fmt.Errorf("cannot read from the editor: %w", err))
			return
		}
	}
}

// readLine keeps only the start of a line that is too long.
func readLine(lines *bufio.Reader) (line []byte, err error) {
	for more := true; more; {
		var piece []byte
		piece, more, err = lines.ReadLine()
		if len(line) < maxLine {
			line = append(line, piece...)
		}
	}
	return line, err
}

func (t *transport) handleLine(line []byte) error {
	// These are the members that the library decodes by type.
	var message struct {
		ID              *json.RawMessage
		JSONRPC, Method string
		Error           *protocol.RequestError
	}
	switch {
	case len(line) >= maxLine:
		return t.refuse(line, failure(codeInvalidRequest, "the message is over %d MB. Attach less, or name the file so that the model reads it", maxLine>>20))
	case len(bytes.TrimSpace(line)) == 0:
		return nil
	case json.Unmarshal(line, &message) != nil:
		return t.refuse(nil, failure(codeParse, "the line is not a JSON-RPC message. Send one JSON object on each line"))
	case message.ID != nil && message.Method != "":
		t.unanswered.Add(1)
		_, err := t.forward.Write(append(line, '\n'))
		if err != nil {
			t.markAnswered()
		}
		return err
	}
	_, err := t.forward.Write(append(line, '\n'))
	return err
}

// refuse answers with the id of the request, if its start has one.
func (t *transport) refuse(start []byte, reason *protocol.RequestError) error {
	id := json.RawMessage("null")
	if found := gjson.GetBytes(start, "id").Raw; json.Valid([]byte(found)) && gjson.GetBytes(start, "method").Exists() {
		id = json.RawMessage(found)
	}
	t.unanswered.Add(1)
	return json.NewEncoder(t).Encode(struct {
		Version string                 `json:"jsonrpc"`
		ID      json.RawMessage        `json:"id"`
		Error   *protocol.RequestError `json:"error"`
	}{"2.0", id, reason})
}

// Write sends one whole message.
func (t *transport) Write(message []byte) (int, error) {
	t.writing.Lock()
	n, err := t.out.Write(message)
	t.writing.Unlock()
	if err != nil {
		t.end(fmt.Errorf("cannot write to the editor: %w", err))
	}
	if !gjson.GetBytes(message, "method").Exists() {
		t.markAnswered()
	}
	return n, err
}

// markAnswered counts one request as answered.
func (t *transport) markAnswered() {
	t.unanswered.Add(-1)
	select {
	case t.answered <- struct{}{}:
	default:
	}
}
