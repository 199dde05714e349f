// Package credentials is the private file that holds the tokens of sign-ins.
package credentials

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/filelock"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/secrets"
)

// Dir holds the file. No setting moves it. The sandbox hides the whole directory, since a hidden file
// comes back into view when a new one is renamed over it.
const Dir = config.Home + "/credentials"

// lockTimeout is longer than any holder needs.
const lockTimeout = time.Minute

// ErrDamaged means that the file, or one entry of it, is not what zettcode wrote.
var ErrDamaged = errors.New("is damaged")

// Entry is one sign-in. Its JSON is stored, so the names must never change.
type Entry struct {
	AccessToken  string    `json:"access_token,omitempty"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Expiry       time.Time `json:"expiry,omitzero"`
	Scope        string    `json:"scope,omitempty"`

	// Resource is the address that the access token is for, and TokenURL the only one that gets the refresh token.
	Resource string `json:"resource,omitempty"`
	TokenURL string `json:"token_url,omitempty"`
	Issuer   string `json:"issuer,omitempty"`

	ClientID     string `json:"client_id,omitempty"`
	ClientSecret string `json:"client_secret,omitempty"`
	// BasicAuth sends the client's secret in a header instead of the form.
	BasicAuth bool `json:"basic_auth,omitempty"`
	// HostID names this machine to a vendor that asks for that.
	HostID string `json:"host_id,omitempty"`

	Subject string `json:"subject,omitempty"`
	Email   string `json:"email,omitempty"`
}

// ClearTokens signs out, and keeps the client's registration for the next sign-in.
func (e *Entry) ClearTokens() {
	e.AccessToken, e.RefreshToken, e.Expiry, e.Scope = "", "", time.Time{}, ""
}

// Secrets returns the values that must stay hidden.
func (e *Entry) Secrets() []string { return []string{e.AccessToken, e.RefreshToken, e.ClientSecret} }

// File is the credentials file, with its entries by name. It is safe for concurrent use, also by several processes.
type File struct {
	path string
	// unplaced is why there is no path.
	unplaced error
	hidden   *secrets.Set
}

// Open does no I/O. The file's tokens join the secrets, also those that another process writes later. hidden may be nil.
func Open(hidden *secrets.Set) *File {
	if hidden == nil {
		hidden = secrets.New()
	}
	f := &File{hidden: hidden}
	f.path, f.unplaced = config.ExpandPath(Dir + "/tokens.json")
	if f.unplaced == nil {
		// Whoever needs an entry reports a file that cannot be read.
		hidden.Files().Follow(f.path, func() { _, _ = f.read() })
	}
	return f
}

// Get returns an entry, or the zero one if there is none.
func (f *File) Get(name string) (Entry, error) {
	entries, err := f.read()
	var entry Entry
	if err == nil && entries[name] != nil && json.Unmarshal(entries[name], &entry) != nil {
		return Entry{}, fmt.Errorf("the entry %s in %s %w", name, f.path, ErrDamaged)
	}
	return entry, err
}

// Update changes an entry while no one else can, and saves it unless change fails. The zero entry is removed, and a damaged one starts as zero.
// change may wait for the network, which holds up no other entry. Once it has been called, ctx no longer matters.
func (f *File) Update(ctx context.Context, name string, change func(*Entry) error) error {
	lock, err := f.lock(ctx, fmt.Sprintf(".%.8x.lock", sha256.Sum256([]byte(name))))
	if err != nil {
		return err
	}
	defer lock.Release()
	entry, err := f.Get(name)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	// The change may spend a token, so a full disk or a read-only file must show before it.
	if err := f.save(name, entry); err != nil {
		return err
	}
	before := entry
	if err := change(&entry); err != nil || entry == before {
		return err
	}
	f.hidden.Add(entry.Secrets()...)
	return f.save(name, entry)
}

// read leaves the entries as JSON, so that a damaged one, or one of a later version, costs no other.
func (f *File) read() (entries map[string]json.RawMessage, err error) {
	if f.unplaced != nil {
		return nil, f.unplaced
	}
	data, err := os.ReadFile(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("cannot read the sign-ins: %w", err)
	case json.Unmarshal([]byte(plain.Decode(data)), &entries) != nil:
		return nil, fmt.Errorf("%s %w", f.path, ErrDamaged)
	}
	for _, raw := range entries {
		var entry Entry
		_ = json.Unmarshal(raw, &entry) // It fills in the fields that are sound.
		f.hidden.Add(entry.Secrets()...)
	}
	return entries, nil
}

func (f *File) save(name string, entry Entry) error {
	lock, err := f.lock(context.Background(), ".lock")
	if err != nil {
		return err
	}
	defer lock.Release()
	entries, err := f.read()
	if errors.Is(err, ErrDamaged) {
		// Someone may be able to mend it.
		err = os.Rename(f.path, f.path+".damaged")
	}
	if err != nil {
		return err
	}
	if entries == nil {
		entries = map[string]json.RawMessage{}
	}
	if entry == (Entry{}) {
		delete(entries, name)
	} else if entries[name], err = json.Marshal(entry); err != nil {
		return err
	}
	data, err := json.MarshalIndent(entries, "", "  ")
	if err == nil {
		// A directory that was copied here may have lost its mode.
		_ = os.Chmod(filepath.Dir(f.path), 0o700)
		err = safefile.Write(f.path, append(data, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot save the sign-in: %w", err)
	}
	return nil
}

func (f *File) lock(ctx context.Context, suffix string) (*filelock.Lock, error) {
	if f.unplaced != nil {
		return nil, f.unplaced
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock, err := filelock.Wait(ctx, f.path+suffix)
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", f.path, err)
	}
	return lock, nil
}
