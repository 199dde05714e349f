//go:build unix

package snapshot

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Opening follows no symlink, and does not wait for a pipe.
const (
	fileFlags = os.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK
	dirFlags  = fileFlags | unix.O_DIRECTORY
)

// stampAt looks at a name in dir, or at a whole path if dir is nil.
func stampAt(dir *os.File, name string) (stamp, error) {
	at := unix.AT_FDCWD
	if dir != nil {
		at = int(dir.Fd())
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
	return stamp{mode, info.Size, info.Mtim.Nano(), info.Ctim.Nano(), info.Ino}, nil
}

// adopt gives a new file the owner of model, where that is allowed.
func adopt(path, model string) {
	var info unix.Stat_t
	if unix.Lstat(model, &info) == nil {
		_ = os.Lchown(path, int(info.Uid), int(info.Gid))
	}
}
