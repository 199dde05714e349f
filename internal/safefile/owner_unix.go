//go:build unix

package safefile

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func hardLinked(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

func writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }

// inherit gives file the owner and mode of old. It changes only what differs, since some file systems can change neither.
func inherit(file *os.File, old fs.FileInfo) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if has, wants := info.Sys().(*syscall.Stat_t), old.Sys().(*syscall.Stat_t); has.Uid != wants.Uid || has.Gid != wants.Gid {
		if file.Chown(int(wants.Uid), int(wants.Gid)) != nil {
			return fs.ErrPermission
		}
	}
	if info.Mode() != old.Mode() && file.Chmod(old.Mode()) != nil {
		return fs.ErrPermission
	}
	return nil
}
