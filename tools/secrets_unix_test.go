//go:build unix

package tools

import (
	"context"
	"crypto/rand"
	"fmt"
	"syscall"
	"testing"

	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/sandbox"
)

// maskingShell starts commands as a session does.
type maskingShell struct {
	Shell
	runner *sandbox.Runner
	env    *Env
}

func (s maskingShell) Start(_ context.Context, command string, _ Mode) (*sandbox.Process, int, error) {
	process, err := s.runner.Start(sandbox.Command{Script: command, Dir: s.env.Workspace, Spill: s.env.Spill, Secrets: s.env.Secrets})
	return process, 0, err
}

// BenchmarkMaskingAGigabyte reports the CPU time of this process alone, without the command's. The two cases take turns.
func BenchmarkMaskingAGigabyte(b *testing.B) {
	set := secrets.New(madeUpKey)
	for i := range 48 {
		set.AddEnvironment([]string{fmt.Sprintf("TOKEN_%d=%s", i, rand.Text())})
	}
	s, runner := newScratch(b), sandbox.NewRunner()
	defer runner.Close(nil)
	s.env.Shell, s.env.Progress = maskingShell{runner: runner, env: s.env}, func(string) {}
	milliseconds := func() float64 {
		var usage syscall.Rusage
		s.must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
	}
	const command = `yes "$(seq -f 'GET https://host.invalid/item/%g took 12 ms and gave status 200' 1000; echo ` + madeUpKey + `)" | head -c 1000000000`
	spent := map[*secrets.Set]float64{}
	for b.Loop() {
		for _, hidden := range []*secrets.Set{nil, set} {
			s.env.Secrets = hidden
			before := milliseconds()
			s.succeeds(RunShell(), runShellArgs{Command: command}, "Long output")
			spent[hidden] += milliseconds() - before
		}
	}
	b.ReportMetric(spent[nil]/float64(b.N), "plain-cpu-ms")
	b.ReportMetric(spent[set]/float64(b.N), "masked-cpu-ms")
}
