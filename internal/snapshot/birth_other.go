//go:build !linux

package snapshot

// bornBefore goes by the time of the last write, so it also holds for a copy that kept its times.
func bornBefore(path string, limit int64) bool {
	s, err := stampAt(directory{}, path)
	return err == nil && s.Modified < limit
}
