package tools

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/zettcode/zettcode/internal/secrets"
)

// refuseMarker keeps a command from using a marker as if it were the secret, which could overwrite the real one.
func refuseMarker(command string) error {
	if marker := secrets.FirstMarker(command); marker != "" {
		return fmt.Errorf("it did not run: %s only stands for a secret. Use its variable, as in \"$NAME\", after `set -a; . ./.env` if a file sets it. "+
			"To change a file that has it, use edit_file", marker)
	}
	return nil
}

// redactFile hides in a saved output the secrets that became known only after it was written.
func (e *Env) redactFile(path string) error {
	saved, err := os.Open(path)
	if err != nil {
		return err
	}
	redacted, err := os.CreateTemp(filepath.Dir(path), "redacted-*.txt")
	if err != nil {
		return errors.Join(err, saved.Close())
	}
	defer os.Remove(redacted.Name())
	_, err = io.Copy(redacted, e.redacting(saved))
	if err = errors.Join(err, saved.Close(), redacted.Close()); err != nil {
		return err
	}
	return os.Rename(redacted.Name(), path)
}

func (e *Env) redacting(text io.Reader) io.Reader {
	return &redactingReader{text: text, stream: secrets.Stream{Set: e.Secrets}}
}

// redactingReader hides the secrets in what it reads.
type redactingReader struct {
	text   io.Reader
	stream secrets.Stream
	ready  string
	err    error
}

func (r *redactingReader) Read(buffer []byte) (n int, err error) {
	for r.ready == "" && r.err == nil {
		n, r.err = r.text.Read(buffer)
		r.ready = r.stream.Next(string(buffer[:n]))
		if r.err != nil {
			r.ready += r.stream.Flush()
		}
	}
	if r.ready == "" {
		return 0, r.err
	}
	n = copy(buffer, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}
