// Package snapshot keeps the exact content of a directory's files, at a cost that follows what changed.
//
// A [Scanner] makes a [Snapshot] from the one before, with which it shares all that stayed the same:
//
//  1. It compares the stamps of files, that is, what stat tells. With a watcher (watch_linux.go) it visits only
//     the paths that the kernel reported, and those whose changes it would not report.
//  2. It hard-links the repository's objects into a [Mirror]. They never change, so the links keep them
//     through a `git gc` or an `rm -rf .git` at no cost.
//  3. A file whose bytes are provably a blob in the mirror is borrowed (borrow.go): it is neither read nor copied.
//  4. The other changed files are read, and copied to the [Store] unless it or the mirror has their content.
//
// The package reads and writes git's formats itself, so a snapshot starts no process, and no setting
// of git's can touch the bytes or run anything.
//
// Snapshots lie in an [Index], a file to which each changed directory is appended (log.go). Only the
// directories that a scan or a comparison is at are in memory.
package snapshot
