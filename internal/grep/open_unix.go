//go:build unix

package grep

import (
	"errors"
	"io"
	"io/fs"
	"syscall"

	"github.com/zettcode/zettcode/internal/textfile"
)

// descriptor is a file without the poller and the finalizer of [os.File], which cost as much as searching a small file.
type descriptor int

func openToScan(path string) (io.ReadCloser, error) {
	fd, err := ignoreEINTR(func() (int, error) { return syscall.Open(path, textfile.ReadFlags|syscall.O_CLOEXEC, 0) })
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return descriptor(fd), nil
}

func (d descriptor) Read(buffer []byte) (int, error) {
	n, err := ignoreEINTR(func() (int, error) { return syscall.Read(int(d), buffer) })
	if n == 0 && err == nil && len(buffer) > 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

func (d descriptor) Close() error { return syscall.Close(int(d)) }

func ignoreEINTR(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}
