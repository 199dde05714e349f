//go:build !linux && !darwin

package snapshot

// BornAt stands in for when a file was made with the time of its last write, in Unix nanoseconds, or 0.
func BornAt(path string) int64 {
	s, _ := stampAt(directory{}, path)
	return s.Modified
}
