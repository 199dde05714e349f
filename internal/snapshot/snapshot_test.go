//go:build unix

package snapshot

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

var must, shell = filetest.Must, filetest.Shell

func newScanner(t *testing.T, root string) *Scanner {
	return &Scanner{Source: Source{MaxFile: 1 << 20}, Root: root, Store: Store(filetest.Dir(t)), MaxEntries: 1e4, MaxBytes: 1 << 30}
}

func scan(t *testing.T, s *Scanner, old Snapshot) Snapshot {
	t.Helper()
	tree, err := s.Scan(t.Context(), old, Options{})
	must(t, err)
	return tree
}

// settled scans until no stamp is too recent to be trusted.
func settled(t *testing.T, s *Scanner, tree Snapshot) Snapshot {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		old := tree
		tree = scan(t, s, old)
		if tree == old {
			return tree
		}
	}
	t.Fatal("an unchanged directory keeps giving new trees")
	return tree
}

func TestScanTakesWhatGitWouldList(t *testing.T) {
	for name, variant := range map[string][2]string{
		"plain": {}, "version 4": {"", "git update-index --index-version 4"}, "split": {"", "git update-index --split-index"},
		"extended": {"", "git add -N a"}, "SHA-256": {"--object-format=sha256", ""},
		"linked": {"", "git commit -qm start; git worktree add -q ../linked; cd ../linked"},
	} {
		t.Run(name, func(t *testing.T) {
			long := "out/" + strings.Repeat("x", 200)
			root := strings.TrimSpace(shell(t, filetest.Dir(t), "git init -q "+variant[0]+` work; cd work; mkdir -p sub/out sub/deep; echo '*.log' > .gitignore; cd sub
				printf 'out/\n!keep.log\n' > .gitignore; touch a a.log keep.log z.log deep/b.log out/c `+long+`; git add -f .gitignore ../.gitignore z.log `+long+"\n"+variant[1]+`
				cd "$(git rev-parse --show-toplevel)/sub" 2>/dev/null; pwd`))
			s := newScanner(t, root)
			s.MaxWatched = s.MaxEntries
			defer s.Close()
			var tree Snapshot
			for _, change := range []string{"true", "touch new.log; git add -f new.log", ": > ../.gitignore", "echo '*' > .gitignore"} {
				want := strings.Fields(shell(t, root, change+"; git ls-files -co --exclude-standard"))
				var got []string
				tree = settled(t, s, tree)
				for file := range tree.Files.All() {
					if file.HasContent() {
						got = append(got, file.Path)
					}
				}
				slices.Sort(want)
				if !slices.Equal(got, want) {
					t.Fatalf("after %s\n got %q\nwant %q", change, got, want)
				}
			}
		})
	}
}

func TestSavedTreeSparesReadingAndDamageIsNoticed(t *testing.T) {
	s := newScanner(t, filetest.Dir(t))
	filetest.Fill(t, s.Root, 10, 3, 10)
	tree, index := settled(t, s, Snapshot{}), filepath.Join(filetest.Dir(t), "index")
	must(t, errors.Join((&Index{Path: index}).Save(tree), os.RemoveAll(string(s.Store))))
	if again := scan(t, s, Load(index)); len(Compare(s.Root, tree.Files, again.Files, 0)) > 0 || DiskUse(string(s.Store)) > 0 {
		t.Error("unchanged files were stored again")
	}
	data, _ := os.ReadFile(index)
	for _, size := range []int{0, 3, len(indexFormat) + 1, len(data) - 1} {
		must(t, os.WriteFile(index, data[:size], 0o600))
		if Load(index).Files != nil {
			t.Error("loaded", size, "bytes")
		}
	}
}

func TestPacksAreValidAndCollectKeepsWhatIsNeeded(t *testing.T) {
	s := newScanner(t, filetest.Dir(t))
	filetest.Fill(t, s.Root, 100, 50, 100_000)
	shell(t, s.Root, "touch empty same; echo small > small")
	needed, dropped := map[ID]int64{}, ID{}
	for file := range scan(t, s, Snapshot{}).Files.All() {
		if strings.HasSuffix(file.Path, "7.txt") || file.HasContent() && file.Size < 10 {
			needed[file.ID] = file.Size
		} else if file.HasContent() {
			dropped = file.ID
		}
	}
	must(t, s.Store.Init())
	shell(t, string(s.Store), "git --git-dir . fsck --full --no-dangling")
	whole := DiskUse(string(s.Store))
	must(t, s.Store.Collect(t.Context(), func(id ID) bool { _, ok := needed[id]; return ok }, func(ID) bool { return false }))
	contents := s.Store.Reader()
	defer contents.Close()
	if _, err := contents.Get(t.Context(), dropped); !errors.Is(err, ErrLost) || DiskUse(string(s.Store)) > whole/5 {
		t.Error(err, DiskUse(string(s.Store)), whole)
	}
	for id := range needed {
		_, err := contents.Get(t.Context(), id)
		must(t, err)
	}
}

func TestGitGetsNoKeysAndNoSettings(t *testing.T) {
	home := filetest.Dir(t)
	filetest.Write(t, home, ".gitconfig", "[user]\nname = planted\n")
	for name, value := range map[string]string{"HOME": home, "OPENAI_API_KEY": "planted", "GIT_CONFIG_PARAMETERS": "'user.email'='planted'"} {
		t.Setenv(name, value)
	}
	store := Store(filetest.Dir(t))
	must(t, store.Init())
	out, err := Git{Store: store}.Run(t.Context(), "-c", "alias.show-all=!env; git config -l", "show-all")
	if err != nil || !strings.Contains(string(out), "PATH=") || strings.Contains(string(out), "planted") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestIndexAppendsWhatChangedAndATornEndLosesOnlyThat(t *testing.T) {
	s := indexedScanner(t)
	index := s.Index
	filetest.Fill(t, s.Root, 400, 20, 10)
	first := settled(t, s, Snapshot{})
	must(t, index.Save(first))
	whole := DiskUse(index.Path)
	filetest.Write(t, s.Root, "d1/new", "new")
	second := scan(t, s, first)
	must(t, index.Save(second))
	size := DiskUse(index.Path)
	if size > whole*5/4 || len(Compare(s.Root, second.Files, Load(index.Path).Files, 0)) > 0 {
		t.Error("the index grew from", whole, "to", size, "or lacks the change")
	}
	must(t, os.Truncate(index.Path, size-1))
	if len(Compare(s.Root, first.Files, Load(index.Path).Files, 0)) > 0 {
		t.Error("the first snapshot is lost")
	}
}

func TestCopyThatIsCutShortIsContinued(t *testing.T) {
	s := newScanner(t, filetest.Dir(t))
	filetest.Fill(t, s.Root, 3000, 100, 10_000)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		for ctx.Err() == nil && len(gitrepo.Packs(s.Store.Objects())) == 0 {
			runtime.Gosched()
		}
		cancel()
	}()
	part, _ := s.Scan(ctx, Snapshot{}, Options{})
	index := Index{Path: filepath.Join(filetest.Dir(t), "index")}
	must(t, index.Save(part))
	left, stored := Load(index.Path).Pending(), s.Added
	contents := s.Store.Reader()
	defer contents.Close()
	for file := range scan(t, s, Load(index.Path)).Files.All() {
		if _, err := contents.Get(t.Context(), file.ID); file.HasContent() && err != nil {
			t.Fatal(file.Path, err)
		}
	}
	if stored == 0 || s.Added != stored+left {
		t.Errorf("%d bytes were stored and %d left, and in the end %d are stored", stored, left, s.Added)
	}
}

func indexedScanner(t *testing.T) *Scanner {
	s := newScanner(t, filetest.Dir(t))
	s.Index = &Index{Path: filepath.Join(filetest.Dir(t), "index")}
	t.Cleanup(s.Index.Close)
	return s
}

func TestIndexIsBegunAnewBeforeItOutgrowsItsSnapshot(t *testing.T) {
	s := indexedScanner(t)
	filetest.Fill(t, s.Root, 2000, 1900, 10)
	first := scan(t, s, Snapshot{})
	now := first
	for n := range 30 {
		filetest.Write(t, s.Root, "d0/f0.txt", strings.Repeat("x", n))
		now = scan(t, s, now)
		must(t, s.Index.Save(now))
	}
	if size := DiskUse(filepath.Dir(s.Index.Path)); size > 2<<20 {
		t.Error("the index takes", size)
	}
	// The first snapshot is in a file that has been replaced, and d1 has come along unchanged.
	if changes := Compare(s.Root, first.Files, Load(s.Index.Path).Files, 0); len(changes) != 1 || first.Err() != nil {
		t.Error(changes, first.Err())
	}
}

func TestDamagedIndexFailsTheScanAndShowsNoChanges(t *testing.T) {
	s := indexedScanner(t)
	filetest.Fill(t, s.Root, 10, 5, 10)
	before := scan(t, s, Snapshot{})
	must(t, s.Index.Save(before))
	data, err := os.ReadFile(s.Index.Path)
	must(t, err)
	must(t, os.WriteFile(s.Index.Path, bytes.ReplaceAll(data, []byte("f7.txt"), []byte("f7.tmp")), 0o600))

	if changes := Compare(s.Root, before.Files, scan(t, newScanner(t, s.Root), Snapshot{}).Files, 0); len(changes) > 0 {
		t.Error(changes)
	}
	if _, err := s.Scan(t.Context(), before, Options{}); !errors.Is(err, errDamaged) || s.Index.Save(before) == nil || Load(s.Index.Path).Files != nil {
		t.Error("the damage went unnoticed:", err)
	}
	must(t, s.Index.Save(scan(t, s, Snapshot{})))
	if !Load(s.Index.Path).Files.At("d1/f7.txt").HasContent() {
		t.Error("a new snapshot did not replace the damaged one")
	}
}

func TestFailedScanLeavesNoIndex(t *testing.T) {
	s := indexedScanner(t)
	s.MaxEntries = 5
	filetest.Fill(t, s.Root, 10, 5, 10)
	if _, err := s.Scan(t.Context(), Snapshot{}, Options{}); !errors.Is(err, ErrTooLarge) || len(filetest.Read(t, filepath.Dir(s.Index.Path))) > 0 {
		t.Error(err, filetest.Read(t, filepath.Dir(s.Index.Path)))
	}
}

func TestAllThatGitHasIsBorrowedAndStaysOffTheHeap(t *testing.T) {
	t.Setenv("HOME", filetest.Dir(t))
	s := indexedScanner(t)
	const count = 5000 // several batches
	filetest.Fill(t, s.Root, count, 30, 10)
	// Git orders a directory after the names that add a dot or a dash to its own. An index that is written later has no racy files.
	shell(t, s.Root, "mkdir d1.d; echo 1 > d1-; echo 2 > d1.d/f; echo 3 > d1.txt; git init -q; git -c core.bigFileThreshold=1 add .; touch -t 209901010000 .git/index")
	s.Repo, s.Mirror = gitrepo.At(s.Root), Mirror(filetest.Dir(t))
	heap := func() int64 {
		var memory runtime.MemStats
		runtime.GC()
		runtime.GC() // for the pools
		runtime.ReadMemStats(&memory)
		return int64(memory.HeapAlloc)
	}
	before := heap()
	now := scan(t, s, Snapshot{})
	if held := heap() - before; held > count*30 {
		t.Error("the snapshot holds", held, "bytes")
	}
	lent := 0
	for file := range now.Files.All() {
		if file.Borrowed {
			lent++
		}
	}
	if lent != count+3 || s.Added > 100<<10 {
		t.Error(lent, "files are borrowed, and", s.Added, "bytes stored")
	}
}

func TestSkipIsAskedOnlyWhereItCanBeTrue(t *testing.T) {
	s := newScanner(t, filetest.Dir(t))
	shell(t, s.Root, "mkdir -p a/b open/below; touch a/b/secret a/b/other open/below/file")
	secret := filepath.Join(s.Root, "a/b/secret")
	s.SkipsBelow = func(dir string) bool { return strings.HasPrefix(secret, dir) }
	s.Skip = func(path string) bool {
		if strings.Contains(path, "/open/") {
			t.Error("asked about", path)
		}
		return path == secret
	}
	if files := scan(t, s, Snapshot{}).Files; files.At("a/b/secret").Gap != Private || !files.At("a/b/other").HasContent() {
		t.Error(slices.Collect(files.All()))
	}
}

func TestCredentialThatVanishesInMidScanIsSkippedWhenItIsBack(t *testing.T) {
	s := newScanner(t, filetest.Dir(t))
	shell(t, s.Root, "touch first secret")
	secret := filepath.Join(s.Root, "secret")
	vanish := sync.OnceFunc(func() { must(t, os.Remove(secret)) })
	s.Skip = func(path string) bool { vanish(); return path == secret }
	before := scan(t, s, Snapshot{})
	filetest.Write(t, s.Root, "secret", "key")
	if was, is := before.Files.At("secret"), scan(t, s, before).Files.At("secret"); was.Exists() || is.Gap != Private {
		t.Error(was, is)
	}
}

func TestDirectoryThatStatFailedOnIsNeitherCreatedNorDeleted(t *testing.T) {
	s := newScanner(t, filetest.Dir(t))
	shell(t, s.Root, "mkdir dir; touch dir/file")
	whole := scan(t, s, Snapshot{}).Files
	failed := whole.log.write(listing{entries: []entry{{name: "dir", gap: Unreadable}}})
	if changes := append(Compare(s.Root, failed, whole, 0), Compare(s.Root, whole, failed, 0)...); len(changes) > 0 {
		t.Error(changes)
	}
}

func TestIndexThatCannotBeWrittenLosesNoChange(t *testing.T) {
	s := indexedScanner(t)
	shell(t, s.Root, "mkdir dir; touch dir/old")
	before := scan(t, s, Snapshot{})
	must(t, s.Index.Save(before))
	readOnly, err := os.Open(s.Index.Path)
	must(t, errors.Join(err, s.Index.log.file.Close()))
	s.Index.log.file = readOnly

	filetest.Fill(t, s.Root, 1000, 500, 1) // more than one write
	after := scan(t, s, before)
	if s.Index.Save(after) == nil || len(Compare(s.Root, before.Files, Load(s.Index.Path).Files, 0)) > 0 {
		t.Error("the failure went unnoticed, or spoiled the last snapshot")
	}
	must(t, s.Index.Save(scan(t, s, after)))
	for _, tree := range []*Tree{after.Files, Load(s.Index.Path).Files} {
		if changes := Compare(s.Root, before.Files, tree, 0); len(changes) != 1002 {
			t.Error(len(changes), "changes")
		}
	}
}
