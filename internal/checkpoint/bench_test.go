//go:build unix

package checkpoint

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/zettcode/zettcode/internal/snapshot"
	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

var (
	benchTree  = flag.String("tree", "", "the workspace to measure, in which files are made and removed; the default is 50,000 committed files")
	benchStore = flag.String("store", "", "where to keep its checkpoints for the while")
	benchCold  = flag.String("cold", "", "a command that empties the page cache before each first snapshot, as by mounting the tree's file system again")
)

// measure reports the processor time of work besides the usual figures. prepare is not measured.
func measure(b *testing.B, prepare, work func()) {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	var used time.Duration
	for b.Loop() {
		b.StopTimer()
		prepare()
		used -= cpu()
		b.StartTimer()
		work()
		used += cpu()
	}
	b.ReportMetric(used.Seconds()*1000/float64(b.N), "cpu-ms/op")
}

func BenchmarkCheckpoints(b *testing.B) {
	tree := *benchTree
	if tree == "" {
		tree = filetest.Dir(b)
		filetest.Fill(b, tree, 50_000, 10, 4096)
		filetest.Shell(b, tree, "git init -q; git -c core.bigFileThreshold=1 add .; git -c gc.auto=0 commit -qm start")
	}
	store, err := os.MkdirTemp(cmp.Or(*benchStore, filepath.Dir(tree)), "checkpoints") //nolint:usetesting // it must be on the tree's file system, or the one asked for
	must(b, err)
	var m *Manager
	restart := func() {
		if m != nil {
			must(b, m.Close())
		}
		m = New(Options{Workspace: tree, Dir: store})
	}
	cool := func() {
		if *benchCold != "" {
			filetest.Shell(b, "/", *benchCold)
		}
	}
	build := filepath.Join(tree, "bench-build")
	defer func() { must(b, errors.Join(m.Close(), os.RemoveAll(store), os.RemoveAll(build))) }()
	begin := func() (end func()) {
		end, err := m.Begin(b.Context(), "s", 0, Scope{Commands: true})
		if err != nil {
			b.Log(err)
		}
		return end
	}
	record := func(end func()) {
		end()
		must(b, m.Settle(b.Context()))
	}
	b.Run("first snapshot", func(b *testing.B) {
		measure(b, func() { restart(); must(b, os.RemoveAll(store)); cool() }, func() { begin() })
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.HeapAlloc)/1e6, "heap-MB")
		b.ReportMetric(float64(snapshot.DiskUse(store))/1e6, "disk-MB")
	})
	b.Run("after a restart", func(b *testing.B) { measure(b, func() { restart(); cool() }, func() { begin() }) })
	restart()
	record(begin())
	n := 0
	b.Run("step that changes a file", func(b *testing.B) {
		measure(b, func() { n++ }, func() {
			end := begin()
			filetest.Write(b, build, "changed", fmt.Sprint(n))
			record(end)
		})
	})
	b.Run("recording 10,000 new files", func(b *testing.B) {
		var end func()
		measure(b, func() {
			must(b, os.RemoveAll(build))
			end = begin()
			filetest.Fill(b, build, 10_000, 20, 4096)
		}, func() { record(end) })
	})
}
