package safefile

import (
	"hash/fnv"
	"os"
	"strings"
	"sync"
)

var locks [64]sync.Mutex

// Lock keeps other goroutines from changing the file at a resolved path. Files can share a lock,
// so hold one at a time.
func Lock(resolved string) (unlock func()) {
	name := fnv.New32a()
	// A file's other names are unknown, so all hard-linked files share one lock.
	if info, err := os.Stat(resolved); err != nil || !hardLinked(info) {
		name.Write([]byte(strings.ToLower(resolved))) // some file systems ignore case
	}
	lock := &locks[name.Sum32()%uint32(len(locks))]
	lock.Lock()
	return lock.Unlock
}
