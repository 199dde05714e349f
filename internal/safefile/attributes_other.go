//go:build !linux && !darwin

package safefile

import "os"

// CopyAttributes does nothing on this system.
func CopyAttributes(*os.File, string) error { return nil }
