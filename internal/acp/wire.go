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
	// drainTime bounds the wait for the last answers.
	drainTime = 3 * time.Second
)

// wire stands between the streams and the library. It answers the lines that the
// library would not, and knows when every request has had its answer.
type wire struct {
	incoming *io.PipeReader
	pass     *io.PipeWriter

	writing sync.Mutex
	out     io.Writer

	unanswered atomic.Int64
	answered   chan struct{}
	ending     sync.Once
	cause      error
}

func newWire(out io.Writer) *wire {
	w := &wire{out: out, answered: make(chan struct{}, 1)}
	w.incoming, w.pass = io.Pipe()
	return w
}

// end ends the library's input. The first cause counts.
func (w *wire) end(cause error) {
	w.ending.Do(func() {
		w.cause = cause
		w.pass.Close()
	})
}

// drain waits for the answers that are due, and returns why the connection ended.
func (w *wire) drain() error {
	w.end(nil)
	for expired := time.After(drainTime); w.unanswered.Load() > 0; {
		select {
		case <-w.answered:
		case <-expired:
			return w.cause
		}
	}
	return w.cause
}

func (w *wire) receive(in io.Reader) {
	lines := bufio.NewReaderSize(in, 64<<10)
	for {
		line, err := readLine(lines)
		if w.take(line) != nil || errors.Is(err, io.EOF) {
			w.end(nil)
			return
		}
		if err != nil {
			w.end(fmt.Errorf("cannot read from the editor: %w", err))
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

func (w *wire) take(line []byte) error {
	// These are the members that the library decodes by type.
	var message struct {
		ID              *json.RawMessage
		JSONRPC, Method string
		Error           *protocol.RequestError
	}
	switch {
	case len(line) >= maxLine:
		return w.refuse(line, failure(codeInvalidRequest, "the message is over %d MB. Attach less, or name the file so that the model reads it", maxLine>>20))
	case len(bytes.TrimSpace(line)) == 0:
		return nil
	case json.Unmarshal(line, &message) != nil:
		return w.refuse(nil, failure(codeParse, "the line is not a JSON-RPC message. Send one JSON object on each line"))
	case message.ID != nil && message.Method != "":
		w.unanswered.Add(1)
		_, err := w.pass.Write(append(line, '\n'))
		if err != nil {
			w.settle()
		}
		return err
	}
	_, err := w.pass.Write(append(line, '\n'))
	return err
}

// refuse answers with the id of the request, if its start has one.
func (w *wire) refuse(start []byte, reason *protocol.RequestError) error {
	id := json.RawMessage("null")
	if found := gjson.GetBytes(start, "id").Raw; json.Valid([]byte(found)) && gjson.GetBytes(start, "method").Exists() {
		id = json.RawMessage(found)
	}
	w.unanswered.Add(1)
	return json.NewEncoder(w).Encode(struct {
		Version string                 `json:"jsonrpc"`
		ID      json.RawMessage        `json:"id"`
		Error   *protocol.RequestError `json:"error"`
	}{"2.0", id, reason})
}

// Write sends one whole message.
func (w *wire) Write(message []byte) (int, error) {
	w.writing.Lock()
	n, err := w.out.Write(message)
	w.writing.Unlock()
	if err != nil {
		w.end(fmt.Errorf("cannot write to the editor: %w", err))
	}
	if !gjson.GetBytes(message, "method").Exists() {
		w.settle()
	}
	return n, err
}

// settle counts one request as answered.
func (w *wire) settle() {
	w.unanswered.Add(-1)
	select {
	case w.answered <- struct{}{}:
	default:
	}
}
