package tokens

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/sandbox"
)

const (
	// commandTimeout leaves time to unlock a password manager.
	commandTimeout = time.Minute
	expiryMargin   = time.Minute
	maxOutput      = 64 << 10
)

// command is the source for a token_command.
type command struct {
	script  string
	hidden  *secrets.Set
	timeout time.Duration

	mu sync.Mutex
	// latest is nil until a token is needed.
	latest *run
}

// run is one run of the command. Its outcome is set when done is closed.
type run struct {
	cancel context.CancelFunc
	done   chan struct{}
	token  string
	err    error
}

func newCommand(script string, hidden *secrets.Set) *command {
	return &command{script: script, hidden: hidden, timeout: commandTimeout}
}

// Token shares a run among all who need one, so a caller that leaves does not end it.
func (c *command) Token(ctx context.Context, rejected string) (string, error) {
	c.mu.Lock()
	if ctx.Err() == nil && (c.latest == nil || c.latest.isStale(rejected)) {
		c.latest = c.start()
	}
	latest := c.latest
	c.mu.Unlock()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	select {
	case <-latest.done:
		return latest.token, latest.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (r *run) isStale(rejected string) bool {
	select {
	case <-r.done:
		expiry, known := expiryOf(r.token)
		return r.err != nil || r.token == rejected || known && time.Until(expiry) < expiryMargin
	default:
		return false
	}
}

func (c *command) start() *run {
	ctx, cancel := context.WithTimeout(context.Background(), c.timeout)
	r := &run{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		defer cancel()
		r.token, r.err = c.execute(ctx)
	}()
	return r
}

func (c *command) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.latest != nil {
		c.latest.cancel()
		<-c.latest.done
	}
}

// execute quotes neither the command nor its output in an error, since both may hold secrets.
func (c *command) execute(ctx context.Context) (string, error) {
	var stdout, stderr limitedBuffer
	cmd := shellCommand(c.script)
	cmd.Env = os.Environ()
	// Not in the workspace, where a repository could supply what a relative path names.
	cmd.Dir, _ = os.UserHomeDir()
	if info, err := os.Stat(cmd.Dir); err != nil || !info.IsDir() {
		cmd.Dir = string(os.PathSeparator)
	}
	// It may leave an agent behind that keeps the pipes open.
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, 200*time.Millisecond
	err := runInGroup(ctx, cmd)

	token := strings.TrimSpace(plain.Decode(stdout.data))
	var problem string
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		problem = fmt.Sprintf("did not end within %.0f seconds", c.timeout.Seconds())
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		problem = fmt.Sprintf("failed (%v)", err)
	case token == "":
		problem = "printed nothing"
	case len(stdout.data) == maxOutput || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		problem = "printed more than a token"
	default:
		return token, nil
	}
	said := secrets.New(strings.Fields(token)...).Redact(c.hidden.Clean(string(stderr.data)))
	said = strings.TrimRight(plain.Visible(plain.Line(said, 500)), ".")
	return "", fmt.Errorf("token_command %s: %s. It must print only the token, and has no terminal to ask on", problem, cmp.Or(said, "it gave no reason"))
}

// runInGroup runs a program without a terminal. What it starts ends with it, with ctx, and with us even if we are killed.
func runInGroup(ctx context.Context, cmd *exec.Cmd) error {
	runner := sandbox.NewRunner()
	defer runner.Close(nil)
	release, err := runner.Adopt(cmd)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, release)()
	return cmd.Wait()
}

// limitedBuffer drops what goes beyond maxOutput.
type limitedBuffer struct{ data []byte }

func (b *limitedBuffer) Write(p []byte) (int, error) {
	b.data = append(b.data, p[:min(len(p), maxOutput-len(b.data))]...)
	return len(p), nil
}

// expiryOf reads the expiry of a JWT. Other tokens do not tell theirs.
func expiryOf(token string) (expiry time.Time, known bool) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return time.Time{}, false
	}
	claims, _ := base64.RawURLEncoding.DecodeString(parts[1]) // What is not base64 has no claim.
	seconds := gjson.GetBytes(claims, "exp").Int()
	return time.Unix(seconds, 0), seconds > 0
}
