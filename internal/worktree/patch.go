package worktree

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/zettcode/zettcode/internal/snapshot"
)

// Patch is a diff that `git apply` takes, with paths from the workspace. It is empty if nothing changed.
//
// It ends with lines that git ignores: what was left out, and what the changed texts were
// before, which lets [Apply] merge on any machine.
type Patch []byte

const (
	sectionStart = "diff --git "
	noteStart    = "# "
	leftOutNote  = noteStart + "left out: "
	baseNote     = noteStart + "base: "
	maxPatch     = 256 << 20
)

// LeftOut names the child's changes that the patch lacks, from the top of the repository: those
// outside its workspace, and files that are too large or cannot be read.
func (p Patch) LeftOut() (paths []string) {
	for line := range bytes.Lines(p) {
		if quoted, ok := bytes.CutPrefix(line, []byte(leftOutNote)); ok {
			if path, err := strconv.Unquote(string(bytes.TrimSpace(quoted))); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func (p Patch) annotate(ctx context.Context, contents *snapshot.Reader, leftOut []string) (Patch, error) {
	// A patch that Apply will refuse is still the only record of the child's work.
	sections, _ := p.parse()
	for _, path := range leftOut {
		p = fmt.Appendf(p, "%s%q\n", leftOutNote, path)
	}
	defer contents.Close()
	for _, s := range sections {
		if !s.mergeable() {
			continue
		}
		base, err := contents.Get(ctx, s.oldID)
		if err != nil {
			return nil, err
		}
		p = append(base64.StdEncoding.AppendEncode(append(p, baseNote...), base), '\n')
	}
	return p, nil
}

// Paths returns every path that the patch touches, from the workspace and with forward slashes.
// It fails for a patch that [Apply] would refuse whatever the workspace holds.
func Paths(patch Patch) (paths []string, err error) {
	sections, err := patch.parse()
	for i, s := range sections {
		if i == 0 || sections[i-1].path != s.path {
			paths = append(paths, s.path)
		}
	}
	return paths, err
}

// section is the part of a patch for one file. A file that turns into a symlink has two: it is deleted, then made.
type section struct {
	path             string
	oldMode, newMode string
	oldID, newID     snapshot.ID
	// body is the hunks or the binary data.
	body []byte
	// base is the content named by oldID, or nil.
	base []byte
}

func (s *section) creates() bool { return s.oldMode == modeNone }
func (s *section) deletes() bool { return s.newMode == modeNone }
func (s *section) isText() bool  { return bytes.HasPrefix(s.body, []byte("@@ ")) }

func (s *section) mergeable() bool {
	return s.isText() && !s.creates() && !s.deletes() && s.newMode != modeLink
}

// parse takes only what `git diff --binary --no-renames` writes.
func (p Patch) parse() (sections []*section, err error) {
	if len(p) > maxPatch {
		return nil, fmt.Errorf("the patch is over %d MB", maxPatch>>20)
	}
	var s *section
	bases := map[snapshot.ID][]byte{}
	for line := range bytes.Lines(p) {
		switch {
		case bytes.HasPrefix(line, []byte(sectionStart)):
			s = &section{}
			sections = append(sections, s)
			s.path, err = parsePath(strings.TrimSuffix(string(line[len(sectionStart):]), "\n"))
		case bytes.HasPrefix(line, []byte(noteStart)):
			if encoded, ok := bytes.CutPrefix(line, []byte(baseNote)); ok {
				base, _ := base64.StdEncoding.AppendDecode([]byte{}, encoded)
				bases[snapshot.Hash(base)] = base
			}
		case s == nil:
			err = fmt.Errorf("it starts with %.40q", line)
		case s.body != nil || bytes.HasPrefix(line, []byte("@@ ")) || string(line) == "GIT binary patch\n":
			s.body = append(s.body, line...)
		default:
			err = s.parseHeader(strings.TrimSuffix(string(line), "\n"))
		}
		if err != nil {
			return nil, fmt.Errorf("the patch is refused: %w", err)
		}
	}
	seen := map[string]*section{}
	for i, s := range sections {
		if err := s.check(); err != nil {
			return nil, fmt.Errorf("the patch is refused: %q %w", s.path, err)
		}
		if last := seen[s.path]; last != nil && (last != sections[i-1] || !last.deletes() || !s.creates()) {
			return nil, fmt.Errorf("the patch is refused: it has %q twice", s.path)
		}
		s.base, seen[s.path] = bases[s.oldID], s
	}
	return sections, nil
}

// parsePath reads `a/PATH b/PATH`, where both may be in quotes.
func parsePath(pair string) (string, error) {
	from, to := pair[:len(pair)/2], pair[min(len(pair)/2+1, len(pair)):]
	if strings.HasPrefix(from, `"`) {
		from, _ = strconv.Unquote(from)
		to, _ = strconv.Unquote(to)
	}
	path, ok := strings.CutPrefix(from, "a/")
	if !ok || to != "b/"+path {
		return "", fmt.Errorf("%.200q does not name one file", pair)
	}
	return path, checkPath(path)
}

func checkPath(path string) error {
	if !filepath.IsLocal(path) || filepath.ToSlash(filepath.Clean(path)) != path || path == "." || strings.ContainsRune(path, 0) {
		return fmt.Errorf("%q is not a plain path inside the workspace", path)
	}
	// These are the spellings that some file system takes for .git.
	for name := range strings.FieldsFuncSeq(strings.ToLower(strings.Map(dropIgnorable, path)), func(r rune) bool { return r == '/' || r == '\\' }) {
		name, _, _ = strings.Cut(name, ":")
		name = strings.TrimRight(name, ". ")
		if name == ".git" || name == "git~1" {
			return fmt.Errorf("%q is in .git", path)
		}
	}
	return nil
}

// dropIgnorable drops the characters that HFS+ ignores in names.
func dropIgnorable(r rune) rune {
	if r >= 0x200c && r <= 0x200f || r >= 0x202a && r <= 0x202e || r >= 0x206a && r <= 0x206f || r == 0xfeff {
		return -1
	}
	return r
}

func (s *section) parseHeader(line string) error {
	key, value := line, ""
	if at := strings.LastIndexByte(line, ' '); at >= 0 {
		key, value = line[:at], line[at+1:]
	}
	switch fields := strings.Fields(line); {
	case key == "old mode":
		s.oldMode = value
	case key == "new mode":
		s.newMode = value
	case key == "new file mode":
		s.oldMode, s.newMode = modeNone, value
	case key == "deleted file mode":
		s.oldMode, s.newMode = value, modeNone
	case len(fields) > 1 && fields[0] == "index":
		// Short names are of no use, and only a binary change needs them.
		from, to, _ := strings.Cut(fields[1], "..")
		_, _ = s.oldID.UnmarshalText([]byte(from)), s.newID.UnmarshalText([]byte(to))
		if len(fields) > 2 {
			s.oldMode, s.newMode = fields[2], fields[2]
		}
	case !strings.HasPrefix(line, "--- ") && !strings.HasPrefix(line, "+++ "):
		return fmt.Errorf("the line %.80q is not understood", line)
	}
	return nil
}

func (s *section) check() error {
	for _, mode := range []string{s.oldMode, s.newMode} {
		if mode != modeNone && mode != modeFile && mode != modeExecutable && mode != modeLink {
			return errors.New("is not a file or a link")
		}
	}
	if s.creates() && s.deletes() || !s.creates() && !s.deletes() && (s.oldMode == modeLink) != (s.newMode == modeLink) {
		return errors.New("has modes that do not go together")
	}
	return nil
}

// sameMode compares what git keeps of a mode. Windows has no executable bit.
func sameMode(a, b snapshot.State) bool {
	return gitMode(a) == gitMode(b) || runtime.GOOS == "windows" && a.Mode.Type() == b.Mode.Type()
}
