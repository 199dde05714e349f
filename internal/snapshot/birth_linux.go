package snapshot

import "golang.org/x/sys/unix"

// bornBefore reports whether path is the only name of a file that was made before a time, in Unix nanoseconds.
func bornBefore(path string, limit int64) bool {
	var info unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_NLINK, &info)
	return err == nil && info.Mask&unix.STATX_BTIME != 0 && info.Nlink == 1 && info.Btime.Sec*1e9+int64(info.Btime.Nsec) < limit
}
