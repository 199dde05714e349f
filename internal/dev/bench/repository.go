//go:build linux

package main

import (
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// repository has 30 commands change a file each among 50,000 committed ones, for a model that takes 0.3 s to answer.
func repository(tr *trial) ([]float64, error) {
	const files, count = 50_000, 30
	if err := tr.commitTree(files); err != nil {
		return nil, err
	}
	script := make([]step, count)
	for i := range script {
		// The shell drops the quotes, so that the history's copy of the command is no proof.
		script[i] = step{[]string{fmt.Sprintf("echo more >> %s && echo changed-'%d'-file", treeFile(i*1000), i)}, []string{fmt.Sprintf("changed-%d-file", i)}}
	}
	tr.thinking = 300 * time.Millisecond
	before := endedCPUTime()
	gaps, peak, err := tr.work(tr.headless, script)
	if err != nil {
		return nil, err
	}
	return []float64{gaps[0], median(gaps[1:]), milliseconds(endedCPUTime() - before), peak, ownMegabytes(tr.home)}, nil
}

func treeFile(n int) string { return fmt.Sprintf("pkg%d/mod%d/part%d/f%d.txt", n/2000, n/100, n/10, n) }

// commitTree makes files of about 4 KB, ten to a directory, and commits them.
func (tr *trial) commitTree(files int) error {
	pool := strings.SplitAfter(lines(tr.random, 2000), "\n")
	for n := range files {
		text := []string{fmt.Sprintln("file", n)}
		for range 5 + tr.random.IntN(116) {
			text = append(text, pool[tr.random.IntN(len(pool))])
		}
		if err := writeFile(filepath.Join(tr.workspace, treeFile(n)), strings.Join(text, "")); err != nil {
			return err
		}
	}
	// The threshold makes git write a pack, as a clone has.
	const git = "git -c user.name=bench -c user.email=bench@example.invalid -c gc.auto=0 -c core.bigFileThreshold=1"
	commit := exec.CommandContext(tr.ctx, "sh", "-c", git+" add -A && "+git+" commit -qm tree && "+git+" status -s")
	commit.Dir, commit.Env = tr.workspace, tr.environment()
	if out, err := commit.CombinedOutput(); err != nil {
		return fmt.Errorf("commit the files: %w: %s", err, out)
	}
	return nil
}

// endedCPUTime is what the processes have used that this one has waited for, with their children.
func endedCPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) // Only a bad argument fails it.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// ownMegabytes is the disk space of the files below dir that have no other name.
func ownMegabytes(dir string) float64 {
	var blocks int64
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Sys().(*syscall.Stat_t).Nlink == 1 {
			blocks += info.Sys().(*syscall.Stat_t).Blocks
		}
		return nil
	})
	return float64(blocks) * 512 / (1 << 20)
}
