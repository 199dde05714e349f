package sandbox

import (
	"os"

	"golang.org/x/sys/unix"
)

// withoutRoot returns a user namespace in which the id 0 has no mapping, or nil if none can be made.
func withoutRoot(bwrap string) *os.File {
	holder, err := startHolder(bwrap, []string{"--unshare-user", "--uid", "1", "--gid", "1", "--ro-bind", "/", "/"})
	if err != nil {
		return nil
	}
	defer holder.close()
	user, _ := holder.open("ns/user")
	return user
}

// closeToRoot makes a mount's mode hold for root too: no capability overrides the mode of a file whose owner has no mapping.
// Before Linux 6.3 it does nothing, and the directory looks empty to root.
func closeToRoot(dir string, user *os.File) {
	tree, err := unix.OpenTree(unix.AT_FDCWD, dir, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return
	}
	defer unix.Close(tree)
	if unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_IDMAP, Userns_fd: uint64(user.Fd())}) == nil {
		_ = unix.MoveMount(tree, "", unix.AT_FDCWD, dir, unix.MOVE_MOUNT_F_EMPTY_PATH)
	}
}
