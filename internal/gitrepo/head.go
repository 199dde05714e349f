package gitrepo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"iter"
	"path/filepath"
	"strings"
)

// Head returns the text of HEAD: "ref: " and a ref, an object's name, or nothing.
func (r Repo) Head() string {
	return strings.TrimSpace(string(ReadFile(filepath.Join(r.GitDir, "HEAD"))))
}

// PackedRefs yields the name and the value of each line of a packed-refs file. Those that hold no ref have no ref's name.
func PackedRefs(text string) iter.Seq2[string, string] {
	return func(yield func(name, id string) bool) {
		for line := range strings.Lines(text) {
			if id, name, _ := strings.Cut(strings.TrimSpace(line), " "); !yield(name, id) {
				return
			}
		}
	}
}

// Branch returns the name of the branch that is checked out, "(detached)" or "(unknown)". It is empty outside a repository.
func (r Repo) Branch() string {
	head := r.Head()
	switch name, onBranch := strings.CutPrefix(head, "ref: refs/heads/"); {
	case r.GitDir == "" || head == "":
		return ""
	case !onBranch:
		return "(detached)"
	case name == ".invalid": // The name is in a reftable.
		return "(unknown)"
	default:
		return name
	}
}

// headCommit returns the commit that is checked out, or nothing before the first one.
func (r Repo) headCommit() (id []byte, err error) {
	text := r.Head()
	ref, onBranch := strings.CutPrefix(text, "ref: ")
	if !onBranch {
		return hex.DecodeString(text)
	}
	if ref == "refs/heads/.invalid" || !filepath.IsLocal(ref) {
		return nil, ErrNoObject
	}
	if loose := ReadFile(filepath.Join(r.CommonDir, ref)); loose != nil {
		return hex.DecodeString(strings.TrimSpace(string(loose)))
	}
	for name, id := range PackedRefs(string(ReadFile(filepath.Join(r.CommonDir, "packed-refs")))) {
		if name == ref {
			return hex.DecodeString(id)
		}
	}
	return nil, nil
}

// committed returns the object names of the files in the commit that is checked out, by path.
func (r Repo) committed(ctx context.Context) (map[string]string, error) {
	const largestObject, mostFiles = 16 << 20, 200_000
	files := map[string]string{}
	head, err := r.headCommit()
	if err != nil || len(head) == 0 {
		return files, err
	}
	if len(head) != r.IDSize() {
		return nil, ErrNoObject
	}
	objects := Objects{Dirs: []string{filepath.Join(r.CommonDir, "objects")}}
	defer objects.Close()
	commit, err := objects.Read(head, largestObject)
	var root []byte
	if _, _ = fmt.Sscanf(string(commit), "tree %x", &root); err != nil || len(root) != len(head) {
		return nil, ErrNoObject
	}
	type tree struct {
		dir string
		id  []byte
	}
	for trees, read := []tree{{"", root}}, 0; read < len(trees); read++ {
		data, err := objects.Read(trees[read].id, largestObject)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for len(data) > 0 {
			header, rest, _ := bytes.Cut(data, []byte{0})
			mode, name, _ := strings.Cut(string(header), " ")
			path := trees[read].dir + name
			if len(rest) < len(head) || len(path) > 4096 || len(files)+len(trees) > mostFiles {
				return nil, ErrNoObject
			}
			if mode == "40000" {
				trees = append(trees, tree{path + "/", rest[:len(head)]})
			} else {
				files[path] = string(rest[:len(head)])
			}
			data = rest[len(head):]
		}
	}
	return files, nil
}
