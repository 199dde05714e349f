//go:build unix

package checkpoint

import (
	"fmt"
	"os"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

func BenchmarkCheckpoints(b *testing.B) {
	for _, size := range []struct{ files, perDir int }{{0, 1}, {300, 300}, {50_000, 20}} {
		b.Run(fmt.Sprint(size.files, " files"), func(b *testing.B) {
			p := newProject(b, "git init -q")
			filetest.Fill(b, p.dir, size.files, size.perDir, 4096)
			start := func(b *testing.B, fresh bool) {
				for b.Loop() {
					b.StopTimer()
					p = p.restart()
					if fresh {
						must(b, os.RemoveAll(options(p.dir).Dir))
					}
					b.StartTimer()
					p.begin("s", 0)
				}
			}
			b.Run("first snapshot", func(b *testing.B) { start(b, true) })
			b.Run("after a restart", func(b *testing.B) { start(b, false) })
			p = p.restart()
			p.begin("s", 0)()
			b.Run("unchanged step", func(b *testing.B) {
				for b.Loop() {
					p.begin("s", 0)()
				}
			})
			b.Run("step that changes a file", func(b *testing.B) {
				for n := 0; b.Loop(); n++ {
					end := p.begin("s", 0)
					filetest.Write(b, p.dir, "d0/changed", fmt.Sprint(n))
					end()
				}
			})
			p.shell("git add .; git -c gc.auto=0 commit -qm start")
			b.Run("git status", func(b *testing.B) {
				for b.Loop() {
					p.shell("git status")
				}
			})
		})
	}
}
