package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// maxMessageBytes bounds one message of a server, with its header.
const maxMessageBytes = 16 << 20

// conn is JSON-RPC with the framing of LSP. One goroutine makes its calls, one at a time.
type conn struct {
	// ctx ends when the server does.
	ctx     context.Context
	lastID  int
	replies chan *jsonrpc.Response

	writing sync.Mutex
	out     io.Writer
}

func (c *conn) send(message jsonrpc.Message) {
	data, _ := jsonrpc.EncodeMessage(message) // its parts are JSON already
	c.writing.Lock()
	defer c.writing.Unlock()
	// A server that takes no input has ended or is about to, and the next wait says so.
	_, _ = fmt.Fprintf(c.out, "Content-Length: %d\r\n\r\n%s", len(data), data)
}

// object is a JSON object to send.
type object = map[string]any

func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value) // only plain data is sent
	return data
}

func (c *conn) notify(method string, params object) {
	c.send(&jsonrpc.Request{Method: method, Params: encode(params)})
}

// call returns a [*jsonrpc.Error] if the server refuses.
func (c *conn) call(method string, params object, result any) error {
	c.lastID++
	id, _ := jsonrpc.MakeID(float64(c.lastID))
	c.send(&jsonrpc.Request{ID: id, Method: method, Params: encode(params)})
	for {
		select {
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		case reply := <-c.replies:
			if reply.ID != id {
				continue
			}
			if reply.Error != nil || result == nil || len(reply.Result) == 0 {
				return reply.Error
			}
			return json.Unmarshal(reply.Result, result)
		}
	}
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*jsonrpc.Error](err)
	return refused
}

// serve reads until the input ends or is not LSP. The handler's result answers a request.
func (c *conn) serve(in io.Reader, handle func(method string, params json.RawMessage) any) error {
	// Another goroutine answers, since a server may not read while it writes.
	answers := make(chan *jsonrpc.Response, 256)
	defer close(answers)
	go func() {
		for answer := range answers {
			c.send(answer)
		}
	}()
	for frames := newFrameReader(in); ; {
		message, err := frames.next()
		switch m := message.(type) {
		case *jsonrpc.Response:
			select {
			case c.replies <- m:
			default: // nobody asked
			}
		case *jsonrpc.Request:
			if result := handle(m.Method, m.Params); m.IsCall() {
				select {
				case answers <- &jsonrpc.Response{ID: m.ID, Result: encode(result)}:
				case <-c.ctx.Done():
				}
			}
		default:
			return err
		}
	}
}

type frameReader struct {
	limit *io.LimitedReader
	*textproto.Reader
}

func newFrameReader(in io.Reader) frameReader {
	limit := &io.LimitedReader{R: in}
	return frameReader{limit, textproto.NewReader(bufio.NewReader(limit))}
}

var errProtocol = errors.New("it wrote something that is not the language server protocol")

func (r frameReader) next() (jsonrpc.Message, error) {
	r.limit.N = maxMessageBytes
	header, err := r.ReadMIMEHeader()
	if errors.Is(err, io.EOF) && r.limit.N > 0 {
		return nil, err
	}
	size, badSize := strconv.Atoi(header.Get("Content-Length"))
	if err != nil || badSize != nil || size < 0 {
		return nil, errProtocol
	}
	if size > maxMessageBytes/2 {
		return nil, fmt.Errorf("it sent a message of more than %d MB", maxMessageBytes>>21)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r.R, data); err != nil {
		return nil, io.EOF
	}
	message, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		return nil, errProtocol
	}
	return message, nil
}
