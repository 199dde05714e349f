//go:build !linux

package snapshot

// watcher is never made here, so every scan looks at every file.
type watcher struct{}

func newWatcher() *watcher               { return nil }
func (*watcher) add(string) bool         { return false }
func (*watcher) changes() changes        { return nil }
func (*watcher) failed() bool            { return false }
func (*watcher) close()                  {}
func (*watcher) check(directory, uint64) {}
