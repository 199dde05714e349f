package snapshot

import "golang.org/x/sys/unix"

// BornAt returns when a file was made, in Unix nanoseconds. It is 0 if that is not known, or the file has other names.
func BornAt(path string) int64 {
	var info unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_NLINK, &info)
	if err != nil || info.Mask&unix.STATX_BTIME == 0 || info.Nlink != 1 {
		return 0
	}
	return info.Btime.Sec*1e9 + int64(info.Btime.Nsec)
}
