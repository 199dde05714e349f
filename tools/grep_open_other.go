//go:build !unix

package tools

import (
	"io"
	"os"
)

func openToScan(path string) (io.ReadCloser, error) { return os.Open(path) }
