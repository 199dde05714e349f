package safefile

import (
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// openUnnamed makes a file in dir that has no name until it is given one, so that a kill leaves nothing half written.
// It returns nil where the system cannot.
func openUnnamed(dir string, perm fs.FileMode) (file *os.File, name func(path string) error) {
	file, err := os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, perm)
	if err != nil {
		return nil, nil
	}
	handle := "/proc/self/fd/" + strconv.Itoa(int(file.Fd()))
	if _, err := os.Lstat(handle); err != nil {
		_ = file.Close()
		return nil, nil
	}
	return file, func(path string) error {
		return unix.Linkat(unix.AT_FDCWD, handle, unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
	}
}
