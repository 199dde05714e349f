//go:build unix

package checkpoint

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/zettcode/zettcode/internal/snapshot"
)

func TestCommandIsCoveredAfterTheIndexWasLost(t *testing.T) {
	for name, damage := range map[string]string{
		"all deleted": "rm -r ../work.checkpoints", "deleted": "rm INDEX", "cut short": ": > INDEX",
		"overwritten": "LC_ALL=C tr a b < INDEX > ../other; cat ../other > INDEX",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "mkdir dir; echo old > dir/a")
			p.limits.pruneDelay = 0
			p.run(1, "true")
			p.background.Wait()
			p.shell(strings.ReplaceAll(damage, "INDEX", p.lease.index.Path))
			p.storage().shared().prune(t.Context(), p.limits, time.Now())
			p.current.Files.At("dir/a") // as a turn's audit would
			p.run(2, "rm dir/a")
			p.rewind("s", 2, "create dir/a")
		})
	}
}

func TestChangesThatDamageHidesAreReported(t *testing.T) {
	p := newProject(t, "mkdir -p dir/below; echo old > dir/below/hidden")
	end := p.begin("s", 1)
	// The snapshot lies in another file than the next one will, as when the index is begun anew.
	data, err := os.ReadFile(p.lease.index.Path)
	must(t, err)
	other := p.dir + ".index"
	must(t, os.WriteFile(other, data, 0o600))
	p.current = snapshot.Load(other)
	defer p.current.Close()
	must(t, os.WriteFile(other, bytes.ReplaceAll(data, []byte("hidden"), []byte("hiDDen")), 0o600))
	p.shell("rm -r dir")
	end()
	wantContains(t, fmt.Sprint(p.Settle(t.Context())), "damaged")
	wantContains(t, p.rewind("s", 1, "…"), noteFailed)
}

func TestKilledCommandWithoutItsSnapshotIsNotCalledCovered(t *testing.T) {
	p := newProject(t, "echo old > a")
	p.run(1, "true")
	dead := p.storage().path(leasesDir, "dead"+batchesSuffix)
	must(t, os.WriteFile(dead, fmt.Appendf(nil, `[{"session":"s","turn":2,"commands":true,"from":%d}]`, time.Now().UnixNano()), 0o600))
	p.shell("rm a")
	if notes := p.rewind("s", 2, ""); !strings.Contains(notes, noteFailed) || strings.Contains(notes, "put back") {
		t.Error(notes)
	}
}
