package snapshot

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zettcode/zettcode/internal/safefile"
)

// watcher collects the paths that changed. Inotify queues an event before the call that caused it returns,
// so a reading of the queue has every change up to then. A library that delivers events on a channel cannot promise that.
//
// A nil watcher watches nothing.
type watcher struct {
	fd     int
	file   *os.File
	broken atomic.Bool
	stop   chan struct{}
	reader sync.WaitGroup

	mu   sync.Mutex
	dirs map[int32]string
	// local has the devices whose file systems were found to report every change.
	local map[uint64]bool
	// changed is nil after events were lost.
	changed changes
	buffer  [16 << 10]byte
}

// A write through a mapping gives no event but the close.
const watchedEvents = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE |
	unix.IN_MOVE_SELF | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW

// newWatcher returns nil if the user has no inotify instance left.
func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	w := &watcher{fd: fd, file: os.NewFile(uintptr(fd), "inotify"), stop: make(chan struct{}), dirs: map[int32]string{}, local: map[uint64]bool{}}
	w.reader.Go(w.keepUp)
	return w
}

// keepUp empties the kernel's queue in the background, which a large build would fill.
func (w *watcher) keepUp() {
	conn, err := w.file.SyscallConn()
	for err == nil {
		err = conn.Read(func(uintptr) bool {
			w.mu.Lock()
			defer w.mu.Unlock()
			return w.drain()
		})
		select {
		case <-time.After(20 * time.Millisecond):
		case <-w.stop:
			return
		}
	}
}

// drain reads the queue, and reports whether it held anything. The caller holds the lock.
func (w *watcher) drain() (found bool) {
	// A program that never stops writing must not keep us here, so only what is queued now is read.
	queued, err := unix.IoctlGetInt(w.fd, unix.TIOCINQ)
	for queued > 0 && err == nil {
		var n int
		n, err = unix.Read(w.fd, w.buffer[:])
		for events := w.buffer[:max(n, 0)]; len(events) > 0; {
			id, mask, length := binary.NativeEndian.Uint32(events), binary.NativeEndian.Uint32(events[4:]), binary.NativeEndian.Uint32(events[12:])
			events = events[unix.SizeofInotifyEvent:]
			w.note(int32(id), mask, bytes.TrimRight(events[:length], "\x00"))
			events = events[length:]
		}
		queued, found = queued-n, true
	}
	if err != nil {
		w.changed = nil
	}
	return found
}

func (w *watcher) note(id int32, mask uint32, name []byte) {
	const most = 200_000
	dir, known := w.dirs[id]
	if mask&unix.IN_IGNORED != 0 {
		delete(w.dirs, id)
	}
	if mask&unix.IN_Q_OVERFLOW != 0 || len(w.changed) > most {
		w.changed = nil
	}
	// What changes a directory's own mode or times is also reported by the one above it.
	if !known || w.changed == nil || len(name) == 0 && mask&unix.IN_ATTRIB != 0 {
		return
	}
	path := join(dir, "", string(name))
	w.changed[path] = true
	for above := filepath.Dir(path); ; above = filepath.Dir(above) {
		if _, marked := w.changed[above]; marked {
			return
		}
		w.changed[above] = false
	}
}

// changes returns what changed since its last call, or nil if that is not known.
func (w *watcher) changes() changes {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drain()
	changed := w.changed
	w.changed = changes{}
	return changed
}

// add watches a directory, and reports whether it was not watched at this path before.
func (w *watcher) add(path string) (isNew bool) {
	if w == nil {
		return false
	}
	id, err := unix.InotifyAddWatch(w.fd, path, watchedEvents)
	if err != nil {
		// The scan finds out about a directory that is gone or closed to us, and its parent reports when that changes.
		if !safefile.IsMissing(err) && err != unix.EACCES {
			w.broken.Store(true)
		}
		return true
	}
	w.mu.Lock()
	old := w.dirs[int32(id)]
	w.dirs[int32(id)] = path
	w.mu.Unlock()
	// A directory that is mounted twice has one watch, which can name only one of its paths.
	if old != "" && old != path && sameFile(old, path) {
		w.broken.Store(true)
	}
	return old != path
}

func sameFile(a, b string) bool {
	first, err1 := os.Lstat(a)
	second, err2 := os.Lstat(b)
	return err1 == nil && err2 == nil && os.SameFile(first, second) && linkFree(a)
}

// check gives up if a directory is on a file system that others can change behind this kernel's back, such as NFS or FUSE.
func (w *watcher) check(dir directory, device uint64) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.local[device] {
		return
	}
	const zfs = 0x2fc12fc1
	var info unix.Statfs_t
	_ = unix.Fstatfs(dir.fd, &info)
	switch uint32(info.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		w.local[device] = true
	default:
		w.broken.Store(true)
	}
}

// failed reports whether some directory could not be watched.
func (w *watcher) failed() bool { return w != nil && w.broken.Load() }

func (w *watcher) close() {
	if w != nil {
		close(w.stop)
		_ = w.file.Close()
		w.reader.Wait()
	}
}
