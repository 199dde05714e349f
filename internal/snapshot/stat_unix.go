//go:build unix

package snapshot

import (
	"io/fs"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// Opening follows no symlink, and does not wait for a pipe.
const (
	fileFlags = os.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK
	dirFlags  = fileFlags | unix.O_DIRECTORY | unix.O_CLOEXEC
)

// directory is an open directory. It is lighter than an [os.File], of which a scan would make thousands.
type directory struct {
	fd   int
	path string
}

func openDirectory(path string) (directory, error) {
	fd, err := unix.Open(path, dirFlags, 0)
	for err == unix.EINTR {
		fd, err = unix.Open(path, dirFlags, 0)
	}
	return directory{fd, path}, err
}

func (d directory) close() { _ = unix.Close(d.fd) }

var listBuffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// names appends the directory's names, and stops once there are more than limit.
func (d directory) names(names []string, limit int) ([]string, error) {
	buffer := listBuffers.Get().(*[16 << 10]byte)
	defer listBuffers.Put(buffer)
	for len(names) <= limit {
		n, err := unix.ReadDirent(d.fd, buffer[:])
		if err == unix.EINTR {
			continue
		} else if err != nil || n <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
	return names, nil
}

// stampAt looks at a name in dir, or at a whole path if dir is the zero value.
func stampAt(dir directory, name string) (stamp, error) {
	at := unix.AT_FDCWD
	if dir.path != "" {
		at = dir.fd
	}
	var info unix.Stat_t
	err := unix.Fstatat(at, name, &info, unix.AT_SYMLINK_NOFOLLOW)
	for err == unix.EINTR {
		err = unix.Fstatat(at, name, &info, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return stamp{}, err
	}
	mode := fs.FileMode(info.Mode) & fs.ModePerm
	for bit, flag := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if info.Mode&(unix.S_ISVTX<<bit) != 0 {
			mode |= flag
		}
	}
	switch info.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode = fs.ModeSymlink
	default:
		mode = fs.ModeIrregular
	}
	return stamp{mode, info.Size, info.Mtim.Nano(), info.Ctim.Nano(), info.Ino, uint64(info.Dev), Owner{info.Uid, info.Gid}, info.Nlink > 1 && !mode.IsDir()}, nil //nolint:unconvert // Dev has other types on other systems
}

func (d directory) link(name string, to directory, as string) error {
	return unix.Linkat(d.fd, name, to.fd, as, 0)
}
