package snapshot

import (
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/safefile"
)

// Mirror is a directory of hard links to a repository's objects and to versions of its index. Git replaces
// those files and never rewrites them. The mirror keeps them after git has dropped them, until it is pruned.
type Mirror string

// Objects returns the mirror's object directory.
func (m Mirror) Objects() string { return filepath.Join(string(m), "objects") }

// Path returns where the mirror keeps a [Linked] file of [Snapshot.Git].
func (m Mirror) Path(file File) string {
	if strings.HasPrefix(file.Path, "objects/") {
		return join(string(m), "", file.Path)
	}
	return join(string(m), "indexes/", file.ID.String())
}

// Files returns the paths of all that the mirror keeps.
func (m Mirror) Files() (paths []string) {
	for _, dir := range []string{"objects", "indexes"} {
		eachFile(filepath.Join(string(m), dir), func(path string) { paths = append(paths, path) })
	}
	return paths
}

// Restore makes a [Linked] file in the git directory dir, where it must be missing.
func (m Mirror) Restore(file File, dir string) error {
	from, to := m.Path(file), filepath.Join(dir, file.Path)
	if os.Link(from, to) == nil {
		return nil
	}
	return copyFile(from, to, file.Mode)
}

// holdsHistory reports whether something in a git directory is needed to bring the repository back.
// The rest is caches, locks, and the stores of submodules and LFS.
func holdsHistory(dir, name string, seen stamp) bool {
	if inside, ok := strings.CutPrefix(dir, "worktrees/"); ok {
		if _, dir, ok = strings.Cut(inside, "/"); !ok {
			return true
		}
	}
	switch {
	case strings.HasSuffix(name, ".lock"), strings.HasPrefix(name, "tmp_"), strings.HasPrefix(name, ".tmp-"):
		return false
	case dir == "":
		return isLinked(dir, name) && seen.Mode.IsRegular() || slices.Contains([]string{
			"HEAD", "config", "config.worktree", "description", "packed-refs", "shallow", "gitdir", "commondir",
			"hooks", "info", "logs", "objects", "refs", "reftable", "worktrees",
		}, name)
	case dir == "objects/":
		return seen.Mode.IsDir() && (len(name) == 2 || name == "pack" || name == "info")
	case dir == "objects/info/":
		return name == "alternates"
	case dir == "objects/pack/":
		return seen.Mode.IsRegular() && slices.Contains([]string{".pack", ".idx", ".promisor", ".mtimes"}, path.Ext(name))
	}
	return seen.Mode.IsRegular() || !isLinked(dir, name)
}

func isLinked(dir, name string) bool {
	if strings.HasPrefix(dir, "objects/") {
		return dir != "objects/info/"
	}
	isTop := dir == "" || strings.HasPrefix(dir, "worktrees/") && strings.Count(dir, "/") == 2
	return isTop && (name == "index" || strings.HasPrefix(name, "sharedindex."))
}

// link gives a file a name in the mirror. If it cannot, the file is marked as unread, to be copied.
func (p *pass) link(dir directory, at *place, e *entry, seen stamp, replaced bool) {
	// An object is known by its name alone, since git touches its time. One that now has other bytes gets an ID, which shows as a change.
	state := State{Mode: seen.Mode, Gap: Linked}
	if !strings.HasPrefix(at.rel, "objects/") ||
		replaced && e.gap == Linked && bytesDiffer(at.path(e.name), p.Mirror.Path(File{Path: at.rel + e.name})) {
		state = seen.gap(Linked)
	}
	if e.id == state.ID && e.gap != 0 && e.gap != Ignored && !e.has(unread) {
		return
	}
	if e.gap == Linked && e.id != state.ID {
		p.added.Add(seen.Size) // the last version of the index now takes room of its own
	}
	e.set(state, 0)
	name, err := e.name, at.openMirror(p.Mirror)
	if !strings.HasPrefix(at.rel, "objects/") {
		name = state.ID.String()
	}
	if err == nil {
		err = dir.link(e.name, *at.mirror, name)
	}
	if safefile.IsMissing(err) {
		e.set(State{}, 0) // git has just removed it
	} else if err != nil && !errors.Is(err, fs.ErrExist) {
		e.flags |= unread
	}
}

// openMirror opens the directory of the mirror that takes this one's files, unless it is open.
func (at *place) openMirror(m Mirror) error {
	if at.mirror != nil {
		return nil
	}
	path := filepath.Dir(m.Path(File{Path: at.rel + "file"}))
	dir, err := openDirectory(path)
	if safefile.IsMissing(err) && os.MkdirAll(path, 0o700) == nil {
		dir, err = openDirectory(path)
	}
	if err == nil {
		at.mirror = &dir
	}
	return err
}

// bytesDiffer is false if a file cannot be read.
func bytesDiffer(a, b string) bool {
	sum := func(path string) (uint32, error) {
		file, err := os.OpenFile(path, fileFlags, 0)
		if err != nil {
			return 0, err
		}
		defer file.Close()
		hash := crc32.NewIEEE()
		_, err = io.Copy(hash, file)
		return hash.Sum32(), err
	}
	first, err1 := sum(a)
	second, err2 := sum(b)
	return err1 == nil && err2 == nil && first != second
}

// copyToMirror copies the files that could not be linked, if they are not too large together.
func (p *pass) copyToMirror(unread []pending) error {
	var (
		files []pending
		total int64
	)
	for _, file := range unread {
		if file.gap == Linked {
			seen, _ := stampAt(directory{}, file.path())
			files, total = append(files, file), total+seen.Size
		}
	}
	if total <= p.MaxMirrorCopy {
		p.added.Add(total)
	}
	for _, file := range files {
		if err := p.ctx.Err(); err != nil {
			return err
		}
		state, err := file.state(), fs.ErrPermission
		if total <= p.MaxMirrorCopy {
			err = copyFile(file.path(), p.Mirror.Path(File{Path: file.dir + file.name, State: state}), 0o600)
		}
		switch {
		case safefile.IsMissing(err):
			state = State{}
		case errors.Is(err, fs.ErrPermission):
			state.Gap = Excess
		case err != nil:
			return err
		}
		file.set(state, 0)
	}
	return nil
}

func copyFile(from, to string, mode fs.FileMode) error {
	in, err := os.OpenFile(from, fileFlags, 0)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.CreateTemp(filepath.Dir(to), temporaryPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(out.Name())
	_, err = io.Copy(out, in)
	_ = out.Chmod(mode) // some file systems have no modes
	if err = errors.Join(err, out.Close()); err != nil {
		return err
	}
	return os.Rename(out.Name(), to)
}
