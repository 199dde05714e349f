//go:build linux || darwin

package safefile

import (
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// CopyAttributes gives file the extended attributes of the one at path, which on Linux hold its ACL, and no others.
func CopyAttributes(file *os.File, path string) error {
	fd := int(file.Fd())
	has := attributes(func(to []byte) (int, error) { return unix.Flistxattr(fd, to) },
		func(name string, to []byte) (int, error) { return unix.Fgetxattr(fd, name, to) })
	wants := attributes(func(to []byte) (int, error) { return unix.Llistxattr(path, to) },
		func(name string, to []byte) (int, error) { return unix.Lgetxattr(path, name, to) })
	for name, value := range wants {
		if old, ok := has[name]; (!ok || old != value) && unix.Fsetxattr(fd, name, []byte(value), 0) != nil {
			return fs.ErrPermission
		}
	}
	// A directory's default ACL must not open a file that was closed.
	for name := range has {
		if _, ok := wants[name]; !ok && unix.Fremovexattr(fd, name) != nil {
			return fs.ErrPermission
		}
	}
	return nil
}

func attributes(list func(to []byte) (int, error), get func(name string, to []byte) (int, error)) map[string]string {
	found := map[string]string{}
	for name := range strings.SplitSeq(fetch(list), "\x00") {
		switch name {
		case "", "security.capability", "security.ima", "security.evm", "com.apple.provenance": // The system ties these to the content.
		default:
			found[name] = fetch(func(to []byte) (int, error) { return get(name, to) })
		}
	}
	return found
}

// fetch asks for a size, and then for the bytes. A file system without attributes gives nothing.
func fetch(read func(to []byte) (int, error)) string {
	size, err := read(nil)
	if err != nil || size == 0 {
		return ""
	}
	data := make([]byte, size)
	if size, err = read(data); err != nil {
		return ""
	}
	return string(data[:size])
}
