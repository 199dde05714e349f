package safefile

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestACLIsNeitherLostNorGained(t *testing.T) {
	// The owner may read and write, user 1234 may read, and the group and others may do nothing.
	const acl = "\x02\x00\x00\x00" + "\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x04\x00\xd2\x04\x00\x00" +
		"\x04\x00\x00\x00\xff\xff\xff\xff" + "\x10\x00\x04\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"
	const access = "system.posix_acl_access"
	inScratch(t)
	must(t, os.WriteFile("shared", nil, 0o600))
	err := unix.Setxattr("shared", access, []byte(acl), 0)
	if errors.Is(err, unix.ENOTSUP) {
		t.Skip("the file system has no ACLs")
	}
	must(t, err)
	check := func(path, want string) {
		before, err := os.Stat(path)
		must(t, errors.Join(err, Write(path, []byte("after"), 0o666)))
		got := fetch(func(to []byte) (int, error) { return unix.Getxattr(path, access, to) })
		if after := expect(t, path, "after", 2); got != want || after.Mode() != before.Mode() || os.SameFile(before, after) {
			t.Errorf("%s has the ACL %q and mode %v, or was written in place", path, got, after.Mode())
		}
	}
	check("shared", acl)
	must(t, unix.Setxattr(".", "system.posix_acl_default", []byte(acl), 0))
	check("old", "")
}
