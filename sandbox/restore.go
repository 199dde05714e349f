package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/zettcode/zettcode/internal/safefile"
)

const (
	// jobWatch is how long a command in the background answers for changes. Later ones are as likely the user's.
	jobWatch = 10 * time.Second
	// A larger tree is not copied, and so not put back.
	mostSnapshotBytes, mostSnapshotFiles = 8 << 20, 2000
)

// restorer puts back the protected paths that a back end cannot keep commands from changing.
type restorer struct {
	mu sync.Mutex
	// Commands that overlap share a baseline, or one would take the other's change for the original.
	baselines map[string]*baseline
	// approved counts the calls that run now and may change such paths.
	approved int
}

type baseline struct {
	snapshot snapshot
	users    int
}

// Approve says that something other than a confined command may change protected paths, until done is called.
func (p *Policy) Approve() (done func()) {
	r := &p.restorer
	r.mu.Lock()
	defer r.mu.Unlock()
	r.approved++
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.approved--
		for path, base := range r.baselines {
			base.snapshot = takeSnapshot(path)
		}
	}
}

// watch is one command's hold on the baselines.
type watch struct {
	*restorer
	paths []string
	// keep is a directory for what a restore takes away.
	keep   string
	held   bool
	expiry *time.Timer
}

func (r *restorer) watch(paths []string, keep string) *watch {
	w := &watch{restorer: r, paths: paths, keep: keep}
	w.hold()
	return w
}

// hold starts the watch, also after it has ended. A nil watch stays off.
func (w *watch) hold() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.held {
		return
	}
	w.held = true
	for _, path := range w.paths {
		if w.baselines[path] == nil {
			w.baselines[path] = &baseline{snapshot: takeSnapshot(path)}
		}
		w.baselines[path].users++
	}
}

// expireAfter calls end after a while, in place of an earlier such call.
func (w *watch) expireAfter(delay time.Duration, end func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.expiry == nil {
		w.expiry = time.AfterFunc(delay, end)
	}
	w.expiry.Reset(delay)
}

// restore undoes the changes so far, with a sentence for each. After the last one, the watch does nothing.
func (w *watch) restore(last bool) (notes []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.held {
		return nil
	}
	for _, path := range w.paths {
		base := w.baselines[path]
		// Without its repository, a control file has nothing to control.
		if w.approved == 0 && base.snapshot != nil && !maps.Equal(base.snapshot, takeSnapshot(path)) && safefile.Exists(filepath.Dir(path)) {
			notes = append(notes, base.snapshot.restore(path, w.keep))
		}
		if last {
			base.users--
		}
		if base.users == 0 {
			delete(w.baselines, path)
		}
	}
	w.held = !last
	if last && w.expiry != nil {
		w.expiry.Stop()
	}
	return notes
}

// snapshot has each entry of a tree by its path below the top. It is empty if there is no tree, and nil if that cannot be copied.
type snapshot map[string]snapshotEntry

type snapshotEntry struct {
	mode fs.FileMode
	// content is the target of a symlink.
	content string
}

func takeSnapshot(top string) snapshot {
	taken, left := snapshot{}, int64(mostSnapshotBytes)
	if !safefile.Exists(top) {
		return taken
	}
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var content string
		left -= info.Size()
		switch {
		case left < 0 || len(taken) >= mostSnapshotFiles:
			return errors.New("too large")
		case info.Mode().IsRegular():
			content, err = readAtMost(path, info.Size())
		case info.Mode().Type() == fs.ModeSymlink:
			content, err = os.Readlink(path)
		}
		taken[path[len(top):]] = snapshotEntry{info.Mode(), content}
		return err
	})
	if err != nil {
		return nil
	}
	return taken
}

func readAtMost(path string, size int64) (string, error) {
	// It may be a pipe by now.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_ = file.SetReadDeadline(time.Now().Add(time.Second))
	content, err := io.ReadAll(io.LimitReader(file, size))
	return string(content), err
}

// restore returns a sentence about what it did.
func (s snapshot) restore(path, keep string) string {
	dir, name := filepath.Dir(path), filepath.Base(path)
	kept, err := "", errors.New("its directory has become a symlink")
	if safefile.RealPath(dir) == dir {
		if kept, err = moveAside(path, keep); err == nil {
			err = s.write(dir, name)
		}
	}
	note := "The sandbox put " + path + " back as it was, since commands may not change it."
	switch {
	case err != nil:
		note = fmt.Sprintf("%s was changed, which commands may not do, and the sandbox could not put it back: %v. Tell the user.", path, err)
	case len(s) == 0:
		note = "The sandbox removed " + path + ", since commands may not create it."
	}
	if kept != "" {
		note += " What stood there is now " + kept + "."
	}
	return note
}

// moveAside deletes nothing, as the change may be the user's own. It returns the new path, if there was anything to move.
func moveAside(path, keep string) (string, error) {
	if !safefile.Exists(path) {
		return "", nil
	}
	suffix := ".blocked-" + strings.ToLower(rand.Text()[:8])
	if keep != "" {
		if kept := filepath.Join(keep, strings.TrimPrefix(filepath.Base(path), ".")+suffix); os.Rename(path, kept) == nil {
			return kept, nil
		}
	}
	if err := os.Rename(path, path+suffix); err != nil {
		return "", err
	}
	return path + suffix, nil
}

func (s snapshot) write(dir, name string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, below := range slices.Sorted(maps.Keys(s)) {
		switch entry, path := s[below], name+below; entry.mode.Type() {
		case fs.ModeDir:
			err = errors.Join(err, root.Mkdir(path, 0o700), root.Chmod(path, entry.mode))
		case fs.ModeSymlink:
			err = errors.Join(err, root.Symlink(entry.content, path))
		case 0:
			err = errors.Join(err, root.WriteFile(path, []byte(entry.content), 0o600), root.Chmod(path, entry.mode))
		}
	}
	return err
}
