package tools

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/notebook"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/internal/textedit"
	"github.com/zettcode/zettcode/internal/textfile"
	"github.com/zettcode/zettcode/messages"
)

// document is a text file as a change finds it.
type document struct {
	toolPath
	resolved string
	// missing is the error that says so, if the file does not exist.
	missing error
	stamp   messages.FileStamp
	stored  textfile.Encoding
	// cells is set for a notebook, whose text is then that of its cells.
	cells *notebook.Notebook
	// text has the file's own line endings.
	text string
	// masked is the text as the model sees it, to which its changes refer.
	masked secrets.Masked
}

// change runs work on a file that no other goroutine changes meanwhile.
func change(env *Env, p toolPath, work func(doc *document) (Result, error)) (Result, error) {
	resolved, err := safefile.Resolve(p.path)
	if err != nil {
		return Result{}, err
	}
	defer safefile.Lock(resolved)()
	doc := &document{toolPath: p, resolved: resolved}
	if err := doc.read(env); err != nil {
		return Result{}, err
	}
	return work(doc)
}

// read loads the file, which may be missing, and masks its secrets.
func (d *document) read(env *Env) error {
	if err := d.load(); errors.Is(err, errMissing) {
		d.missing = err
	} else if err != nil {
		return err
	}
	d.openCells()
	d.noteSecrets(env, d.text)
	d.masked = env.Secrets.Mask(d.text)
	return nil
}

func (d *document) editable(env *Env) textedit.File {
	return textedit.File{Name: d.name, Text: d.text, Masked: d.masked, Secrets: env.Secrets}
}

func (d *document) noteSecrets(env *Env, text string) {
	if !env.Secrets.AddFileText(d.path, text) && d.resolved != d.path {
		env.Secrets.AddFileText(d.resolved, text)
	}
}

func (d *document) load() error {
	data, err := d.readAll(textfile.MaxBytes)
	if err != nil {
		return err
	}
	d.stamp, d.stored = stampOf(d.resolved, sha256.Sum256(data)), textfile.EncodingOf(data)
	d.text, err = d.stored.Decode(data)
	if err == nil && textfile.IsBinary(d.text) {
		err = errors.New("it is a binary file")
	}
	if err != nil {
		return fmt.Errorf("%s cannot be changed as text: %w. Use a shell command, or delete_file to replace it", d.name, err)
	}
	return nil
}

// readAll returns the content of a regular file of at most limit bytes.
func (p toolPath) readAll(limit int64) ([]byte, error) {
	file, err := p.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var data bytes.Buffer
	if file.size <= limit {
		data.Grow(int(file.size) + bytes.MinRead)
		_, err = data.ReadFrom(io.LimitReader(file, limit+1))
	}
	if max(file.size, int64(data.Len())) > limit {
		return nil, fmt.Errorf("%s is larger than %d MB, which is too much for this tool: use a shell command", p.name, limit>>20)
	}
	return data.Bytes(), p.explain(err)
}

// save writes the new text, with the file's secrets in place of their markers, and gives the model the report.
// The text counts as seen if the model knows all of it.
func (d *document) save(ctx context.Context, env *Env, masked, report string, known bool) (Result, error) {
	text, err := d.restore(masked)
	if err != nil {
		return Result{}, err
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	if !env.dryRun { // What a model writes is shown to the user who approves it.
		d.noteSecrets(env, text)
	}
	result := Result{Text: report, Display: describeChange(d.name, env.Secrets.Clean(d.text), env.Secrets.Clean(text))}
	if env.dryRun {
		return result, nil
	}
	data, err := d.encode(text)
	if err != nil {
		return Result{}, fmt.Errorf("nothing was written: %w", err)
	}
	if err := d.write(data); err != nil {
		return Result{}, fmt.Errorf("could not write %w", d.explain(err))
	}
	if known {
		result.Seen = env.Seen.record(stampOf(d.resolved, sha256.Sum256(data)))
	}
	return result, nil
}

func (d *document) write(data []byte) error {
	if d.missing != nil {
		if err := os.MkdirAll(filepath.Dir(d.resolved), 0o777); err != nil {
			return err
		}
	}
	return safefile.Write(d.resolved, data, 0o666)
}

// restore refuses to write back what the model was shown in place of the file's real bytes.
func (d *document) restore(masked string) (string, error) {
	text, err := d.masked.Restore(masked)
	if err != nil {
		return "", fmt.Errorf("nothing was written: %w", err)
	}
	if strings.Count(text, "\uFFFD") > strings.Count(d.text, "\uFFFD") && !utf8.ValidString(d.text) {
		return "", fmt.Errorf("nothing was written: %s is not UTF-8, and \uFFFD stands for bytes that writing it would destroy. "+
			"Use edit_file on the text around them", d.name)
	}
	return text, nil
}

// changeCall is [fileCall] for a tool that ends in [document.save].
func changeCall(workspace, path string, action messages.Action, run func(context.Context, *Env, toolPath) (Result, error)) (Call, error) {
	call, err := fileCall(workspace, path, action, run)
	return withPreview(call), err
}

// withPreview gives a call itself, without the write, as its preview.
func withPreview(call Call) Call {
	call.Preview = func(ctx context.Context, env *Env) string {
		dry := *env
		dry.dryRun = true
		result, _ := call.Run(ctx, &dry)
		return env.CleanDisplay(result.Display).Diff
	}
	return call
}
