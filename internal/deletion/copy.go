package deletion

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/safefile"
)

// copying is a call of cp, mv or rsync.
type copying struct {
	bash.Arguments
	dirs             bash.Dirs
	isRsync          bool
	sources, targets []bash.Word
	// moves means that the sources go, and mirrors that whatever they lack goes from the target.
	moves, mirrors bool
}

// These options take a value.
const (
	cpOptions    = "-t -S --target-directory --suffix"
	rsyncOptions = `-e -f -B -M -T --rsh --rsync-path --port --password-file --timeout --contimeout --bwlimit
		--filter --exclude --exclude-from --include --include-from --files-from --max-size --min-size --max-delete --modify-window
		--backup-dir --suffix --link-dest --compare-dest --copy-dest --temp-dir --partial-dir
		--chmod --chown --usermap --groupmap --iconv --compress-level --info --out-format --log-file --log-file-format`
)

func parseCopy(c bash.Command) copying {
	call := copying{Arguments: c.Arguments(cpOptions), dirs: c.Dirs, isRsync: c.Program() == "rsync"}
	if call.isRsync {
		call.Arguments = c.Arguments(rsyncOptions)
	} else {
		call.targets = call.Values("-t --target-directory")
	}
	if call.Has("-n --dry-run --no-clobber") && c.Program() != "mv" {
		return copying{}
	}
	call.moves = c.Program() == "mv" || call.Has("--remove-source-files")
	call.mirrors = call.Has("--del --delete --delete-before --delete-during --delete-delay --delete-after --delete-excluded")
	call.sources = call.Operands
	if last := len(call.sources) - 1; call.targets == nil && last > 0 {
		call.sources, call.targets = call.sources[:last], call.sources[last:]
	}
	return call
}

func (c copying) atRisk(start string) (paths []string) {
	if c.moves {
		paths = expand(c.dirs, start, widened(slices.Clone(c.sources)))
	}
	for _, target := range expand(c.dirs, start, c.targets) {
		if target = safefile.RealPath(target); !safefile.IsDir(target) {
			paths = append(paths, target)
			continue
		}
		for _, source := range c.sources {
			for _, from := range c.pathsOf(source, start) {
				name := c.nameInTarget(source, from)
				paths = append(paths, c.replaced(from, filepath.Join(target, name), strings.TrimPrefix(name+"/", "/"))...)
			}
		}
	}
	return paths
}

// pathsOf includes a source that is missing: it may be on another machine, or be made earlier in the script.
func (c copying) pathsOf(source bash.Word, start string) []string {
	switch {
	case source.Dynamic && c.mirrors:
		return []string{os.DevNull}
	case source.Glob:
		return expand(c.dirs, start, []bash.Word{source})
	case c.isRsync:
		source.Text = strings.Replace(source.Text, ":", ":/", 1) // host:data ends in the name data
	}
	return c.dirs.Resolve(start, source)
}

// nameInTarget returns where in the target directory a source goes, or nothing if its contents go there.
func (c copying) nameInTarget(source bash.Word, path string) string {
	switch {
	case source.Dynamic, c.Has("--files-from"):
		return ""
	case c.Has("--parents --relative") || c.isRsync && c.Has("-R"):
		kept := source.Text
		if _, after, marked := strings.Cut(kept, "/./"); marked && c.isRsync {
			kept = after
		}
		if !source.Glob {
			return kept
		}
		names, depth := strings.Split(filepath.ToSlash(path), "/"), strings.Count(filepath.ToSlash(filepath.Clean(kept)), "/")
		return strings.Join(names[max(len(names)-1-depth, 0):], "/")
	case strings.HasSuffix("/"+source.Text, "/."),
		c.isRsync && strings.HasSuffix(source.Text, "/"), !c.isRsync && c.Has("-T --no-target-directory"):
		return ""
	}
	return filepath.Base(path)
}

// replaced returns what is lost at or below a path when another is copied over it. Below is the way from the top of the copy.
func (c copying) replaced(from, to, below string) (paths []string) {
	if !safefile.IsDir(to) {
		return written(bash.Dirs{"."}, "", bash.Word{Text: to})
	}
	isUnknown := !safefile.Exists(from)
	entries, _ := os.ReadDir(to) // What we cannot read, the command cannot either.
	for _, entry := range entries {
		name := entry.Name()
		switch source, target := filepath.Join(from, name), filepath.Join(to, name); {
		case c.excludes(entry, below+name):
		case safefile.Exists(source) && entry.IsDir():
			paths = append(paths, c.replaced(source, target, below+name+"/")...)
		case safefile.Exists(source) || c.mirrors || isUnknown:
			paths = append(paths, target)
		}
	}
	return paths
}

// excludes reports whether rsync surely leaves an entry of the target alone.
func (c copying) excludes(entry fs.DirEntry, path string) bool {
	return !c.Has("--delete-excluded --include --include-from --filter -f") && slices.ContainsFunc(c.Values("--exclude"), func(w bash.Word) bool {
		pattern, onlyDirs := strings.CutSuffix(w.Text, "/")
		return !w.Dynamic && (entry.IsDir() || !onlyDirs) && (matches(pattern, entry.Name()) || matches(strings.TrimPrefix(pattern, "/"), path))
	})
}

func matches(pattern, name string) bool {
	matched, _ := filepath.Match(pattern, name)
	return matched
}
