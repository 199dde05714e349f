// Package lsptest is a language server for tests, whose language is the files that end in .toy. Each line is a statement:
//
//	def NAME     defines a name for all files
//	use NAME     is an error unless the name is defined
//	warn TEXT    is a warning
//	say TEXT     is an error that quotes the text
//	cat PATH     is an error that quotes the file, and env NAME one that quotes the variable
//	touch PATH   makes the file, and is an error if it cannot
//	await PATH   holds the server up until the file exists
//	crash, babble and grow make the server exit, break the protocol and take 200 MB
//
// It reads the disk at its start, and from then on only where it is told of a change.
package lsptest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Argument makes a test binary the server, if its TestMain calls [Main].
const Argument = "toy-language-server"

// Main serves and exits if the program was started as the server.
func Main() {
	if len(os.Args) > 1 && os.Args[1] == Argument {
		(&server{disk: map[string]string{}, open: map[string]string{}}).serve()
		os.Exit(0)
	}
}

type object = map[string]any

type server struct {
	disk, open map[string]string
	ballast    []byte
}

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		TextDocument   struct{ URI, Text string }
		ContentChanges []struct{ Text string }
		Changes        []struct{ URI string }
	}
}

func (s *server) serve() {
	dir, _ := os.Getwd()
	paths, _ := filepath.Glob(filepath.Join(dir, "*.toy"))
	for _, path := range paths {
		s.load(path)
	}
	for in := textproto.NewReader(bufio.NewReader(os.Stdin)); ; {
		header, _ := in.ReadMIMEHeader()
		size, err := strconv.Atoi(header.Get("Content-Length"))
		var m message
		if err != nil || json.NewDecoder(io.LimitReader(in.R, int64(size))).Decode(&m) != nil {
			return
		}
		s.handle(m)
	}
}

func (s *server) load(path string) {
	data, _ := os.ReadFile(path)
	s.disk[path] = string(data)
}

func pathOf(uri string) string {
	parsed, _ := url.Parse(uri)
	return parsed.Path
}

func send(m object) {
	m["jsonrpc"] = "2.0"
	data, _ := json.Marshal(m)
	fmt.Printf("Content-Length: %d\r\n\r\n%s", len(data), data)
}

func (s *server) handle(m message) {
	path := pathOf(m.Params.TextDocument.URI)
	switch m.Method {
	case "initialize":
		send(object{"id": m.ID, "result": object{"capabilities": object{"textDocumentSync": 1}}})
		return
	case "textDocument/didOpen":
		s.open[path] = m.Params.TextDocument.Text
	case "textDocument/didChange":
		s.open[path] = m.Params.ContentChanges[0].Text
	case "textDocument/didClose":
		delete(s.open, path)
	case "workspace/didChangeWatchedFiles":
		for _, change := range m.Params.Changes {
			s.load(pathOf(change.URI))
		}
	default:
		if m.ID != nil {
			send(object{"id": m.ID, "error": object{"code": -32601, "message": "unknown method"}})
		}
		return
	}
	s.publish()
}

func (s *server) publish() {
	files, all := maps.Clone(s.disk), "\n"
	maps.Copy(files, s.open)
	for _, text := range files {
		all += text + "\n"
	}
	var reports []object
	for path, text := range files {
		found := []object{}
		for i, line := range strings.Split(text, "\n") {
			verb, argument, _ := strings.Cut(line, " ")
			if problem := s.run(verb, argument, all); problem != "" {
				found = append(found, object{"range": object{"start": object{"line": i}}, "severity": map[bool]int{false: 1, true: 2}[verb == "warn"], "message": problem})
			}
		}
		reports = append(reports, object{"uri": (&url.URL{Scheme: "file", Path: path}).String(), "diagnostics": found})
	}
	for _, report := range reports {
		send(object{"method": "textDocument/publishDiagnostics", "params": report})
	}
}

func (s *server) run(verb, argument, all string) (problem string) {
	switch verb {
	case "use":
		if !strings.Contains(all, "\ndef "+argument+"\n") {
			return "undefined: " + argument
		}
	case "warn", "say":
		return fmt.Sprintf("said %q", argument)
	case "cat":
		data, _ := os.ReadFile(argument)
		return fmt.Sprintf("read %q", data)
	case "env":
		return fmt.Sprintf("found %q", os.Getenv(argument))
	case "touch":
		if os.WriteFile(argument, nil, 0o600) != nil {
			return "cannot write"
		}
	case "await":
		for _, err := os.Stat(argument); err != nil; _, err = os.Stat(argument) {
			time.Sleep(5 * time.Millisecond)
		}
	case "crash":
		fmt.Fprintln(os.Stderr, "out of luck")
		os.Exit(3)
	case "babble":
		fmt.Print("Hello!\r\n\r\n")
	case "grow":
		if s.ballast == nil {
			s.ballast = bytes.Repeat([]byte{1}, 200<<20)
		}
	}
	return ""
}
