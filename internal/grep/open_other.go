//go:build !unix

package grep

import (
	"io"
	"os"
)

func openToScan(path string) (io.ReadCloser, error) { return os.Open(path) }
