package snapshot

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io/fs"
	"math"
	"time"

	"github.com/zettcode/zettcode/internal/gitrepo"
)

// ID is git's name for a content.
type ID [sha1.Size]byte

// Hash returns the name of a content.
func Hash(data []byte) (id ID) {
	sum := sha1.New()
	sum.Write(gitrepo.BlobHeader(data))
	sum.Write(data)
	sum.Sum(id[:0])
	return id
}

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText writes the name as git does.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText reads a full name.
func (id *ID) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(id)) {
		return fmt.Errorf("%.50q is not the name of a git object", text)
	}
	_, err := hex.Decode(id[:], text)
	return err
}

// Key turns any text into a short file name.
func Key(text string) string { return Hash([]byte(text)).String()[:24] }

// Gap is the reason why a snapshot lacks the content of a path.
type Gap uint8

// The values are stored.
const (
	Ignored Gap = iota + 1
	Private
	Nested
	Large
	Unreadable
	Special
	// Linked is a file of git's that is kept in a [Mirror].
	Linked
	// Excess is one of more new files than a scan may copy.
	Excess
)

// State is what lies at a path. The zero value is nothing.
type State struct {
	Mode fs.FileMode `json:"mode,omitzero"`
	// ID names a file's content or a symlink's target. With a gap it only tells versions apart.
	ID   ID    `json:"id,omitzero"`
	Size int64 `json:"size,omitzero"`
	Gap  Gap   `json:"gap,omitzero"`
}

// Exists reports whether there is anything.
func (s State) Exists() bool { return s != State{} }

// HasContent reports whether it is a file or symlink whose content is named by ID.
func (s State) HasContent() bool { return s.Exists() && s.Gap == 0 && !s.Mode.IsDir() }

// Owner is the user and group of a file.
type Owner struct {
	User  uint32 `json:"user"`
	Group uint32 `json:"group"`
}

// unknownOwner makes chown leave a file as it is.
var unknownOwner = Owner{math.MaxUint32, math.MaxUint32}

// OwnerOf returns the owner of path, or nil.
func OwnerOf(path string) *Owner {
	s, err := stampAt(directory{}, path)
	if err != nil {
		return nil
	}
	return &s.Owner
}

// stamp is what the file system tells of a path without opening it.
type stamp struct {
	Mode                    fs.FileMode
	Size, Modified, Changed int64
	Inode, Device           uint64
	Owner                   Owner
	HardLinked              bool
}

// fingerprint condenses a stamp. It takes only what git's index has too, and is never 0.
func (s stamp) fingerprint() uint64 {
	var sum uint64
	for _, n := range [...]uint64{uint64(s.Changed), uint64(s.Modified), s.Inode<<32 | uint64(uint32(s.Size))} {
		sum = (sum ^ n) * 0x9e3779b97f4a7c15
		sum ^= sum >> 32
	}
	return sum | 1
}

// Tick is longer than the steps in which most file systems count time.
const Tick = 20 * time.Millisecond

// racy reports whether a write after now could leave the stamp as it is.
func (s stamp) racy(now time.Time) bool {
	step := Tick
	if s.Changed%int64(10*time.Millisecond) == 0 {
		step = 2 * time.Second
	}
	return s.Changed > now.Add(-step).UnixNano()
}

// gap describes something whose content is not taken.
func (s stamp) gap(why Gap) State {
	if s.Mode.IsDir() {
		return State{Mode: fs.ModeDir, Gap: why}
	}
	return State{Mode: s.Mode, ID: Hash(fmt.Append(nil, s.Size, s.Modified, s.Inode)), Gap: why}
}

// ChangedAt returns when the content or mode of path last changed, in Unix nanoseconds, or 0.
func ChangedAt(path string) int64 {
	s, _ := stampAt(directory{}, path)
	return s.Changed
}
