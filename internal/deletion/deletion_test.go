//go:build unix

package deletion

import (
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

func TestTargetsAreFoundAndNothingIsDeleted(t *testing.T) {
	t.Parallel()
	dir := filetest.Dir(t)
	filetest.Shell(t, dir, `git init -q; mkdir data .idea src src/é; git init -q own; ln -s data link
		printf 'data\n.idea\né\n' > .gitignore; mkdir 'data/[id]'; touch 'data/[id]/x' data/a.db data/b.txt .idea/x src/main src/é/x new; git add .gitignore src/main link`)
	before := filetest.Read(t, dir)
	for script, want := range map[string]string{
		"rm -rf data/ missing":                                      "data",
		"cd src && rm -r ../data/*.db":                              "data/a.db",
		"rm -rf *":                                                  "data link new own src",
		"rm link; rm link/b.txt":                                    "data/b.txt link",
		"timeout 5 sh -c 'rm -r .idea'":                             ".idea",
		"find data -type f -delete":                                 "data",
		"find . -name '*.pyc' -delete":                              "",
		"echo rm data; git rm data; make clean":                     "",
		"rm -r {data,own} src/{main,x}":                             "data own src/main",
		"rm -rf .[!.g]*":                                            ".idea",
		`D=data; rm "${D}/a.db" $D/$x`:                              "data/a.db",
		`for f in data/*.db new; do rm "$f"; done`:                  "data/a.db new",
		"cd src && source activate; rm main":                        "src/main",
		"cd src && cd ../data && rm a.db":                           "data/a.db",
		"pushd src; rm main; popd; rm new":                          "new src/main",
		"d=data; d=$(mktemp -d); cd $d; rm -r $d *":                 "",
		`find . -name '*.db' -exec rm {} \;`:                        "data/a.db",
		`find \( -name '*.db' -o -name é \) | xargs rm -r`:          "data/a.db src/é",
		"find data -type f -exec rm {} +":                           "data",
		"find . -name data -prune -o -name new ! -name src -delete": "new",
		"find . -type f -name data -delete; find data | xargs ls":   "",
		`cd "data/[id]" && rm *`:                                    "data/[id]/x",
		"find data ! -name .gitkeep -mtime +7 -delete":              "data",
		"find . -path './data/*' -type f -delete":                   "data",
		"find . -path '*/__pycache__/*' -delete":                    "",
		"find -empty ! -path ./.git -delete; find -xtype l -delete": "",
		"rm $(find . -name '*.db')":                                 "data/a.db",
		"for f in `ls data/*.db`; do echo $f; rm $f; done":          "data/a.db",
		`find data -name 'b*' | while read f; do rm "$f"; done`:     "data/b.txt",
		"ls -t data/*.* | tail -n +2 | xargs rm":                    "data/a.db data/b.txt",
		"t=$(mktemp); find . | wc -l; ls; rm $t":                    "",
		`rm -r "$PWD/data"`:                                         "data",
		"git commit -m clean":                                       "",
		"git clean -fd":                                             "new",
		"git clean -fdx":                                            ".idea data new src/é",
		"git clean --force -fd":                                     "new own",
		"git clean -fdX -- data":                                    "data",
		"git clean -fdxe data --exclude=.idea":                      "new src/é",
		"git -C src clean -fdx":                                     "src/é",
		"git clean -ndx; git clean -f --dry-run":                    "",
		"git --no-pager -c a.b=c clean -f":                          "new",
		"git clean -fd src $(cat list)":                             "new",
		`rm -r "$(pwd)/data" $(cat list)/src`:                       "data",
		"git clean -f --no-dry-run":                                 "new",
	} {
		if got := strings.ReplaceAll(strings.Join(Targets(t.Context(), dir, bash.Guess(script).Commands), " "), dir+"/", ""); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
	before.Expect(t, dir)
}

func FuzzTargetsExistAndStay(f *testing.F) {
	dir := filetest.Dir(f)
	filetest.Shell(f, dir, "git init -q; mkdir data; touch data/a b")
	f.Add("-C data", "-fdxe b --no-dry-run -- .")
	f.Fuzz(func(t *testing.T, options, args string) {
		// These could lead git, or a pattern, out of the test's directory.
		if all := options + args; strings.ContainsAny(all, "/~$;&|(`\n\\'\"") || strings.Contains(all, "..") {
			t.Skip()
		}
		for _, path := range Targets(t.Context(), dir, bash.Guess("git "+options+" clean "+args+"; rm "+args+"; find "+args).Commands) {
			if !safefile.Exists(path) {
				t.Errorf("%s does not exist", path)
			}
		}
		if !safefile.Exists(dir+"/data/a") || !safefile.Exists(dir+"/b") {
			t.Fatal("a file was deleted")
		}
	})
}
