//go:build unix

package rules

import "golang.org/x/sys/unix"

func stampOf(dir string) stamp {
	var status unix.Stat_t
	if unix.Stat(dir, &status) != nil {
		return stamp{}
	}
	return stamp{status.Ino, status.Ctim.Nano()}
}
