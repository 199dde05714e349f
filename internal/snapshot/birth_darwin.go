package snapshot

import "golang.org/x/sys/unix"

// BornAt returns when a file was made, in Unix nanoseconds. It is 0 if that is not known, or the file has other names.
func BornAt(path string) int64 {
	var info unix.Stat_t
	if unix.Lstat(path, &info) != nil || info.Nlink != 1 {
		return 0
	}
	return info.Btim.Nano()
}
