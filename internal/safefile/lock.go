package safefile

import (
	"hash/fnv"
	"os"
	"strings"
	"sync"
)

var locks [64]sync.Mutex

// Lock keeps other goroutines from changing the files at resolved paths. Files can share a lock,
// so take all that are needed in one call. Every call takes them in the same order.
func Lock(resolved ...string) (unlock func()) {
	var needed [len(locks)]bool
	for _, path := range resolved {
		name := fnv.New32a()
		// A file's other names are unknown, so all hard-linked files share one lock.
		if info, err := os.Stat(path); err != nil || !hardLinked(info) {
			name.Write([]byte(strings.ToLower(path))) // some file systems ignore case
		}
		needed[name.Sum32()%uint32(len(locks))] = true
	}
	each := func(do func(*sync.Mutex)) {
		for i := range locks {
			if needed[i] {
				do(&locks[i])
			}
		}
	}
	each((*sync.Mutex).Lock)
	return func() { each((*sync.Mutex).Unlock) }
}
