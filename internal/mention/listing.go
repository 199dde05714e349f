package mention

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// listing holds paths in the order that breaks ties: shallow first, then short. A directory thus
// comes before its content.
type listing []entry

type entry struct {
	path string
	// folded is the path as queries are compared with it.
	folded string
	// letters is the set of bytes in the name, and initials the set of those that start its words.
	letters, initials uint64
	// words has a bit for each of the name's first 64 bytes that starts a word.
	words uint64
	// name is where the last element starts in folded.
	name int32
	// parent is the directory's position in the listing, from 1. It is 0 at the top.
	parent int32
}

func newListing(paths []string) listing {
	type key struct {
		order int
		path  string
	}
	keys, size := make([]key, len(paths)), 0
	for i, path := range paths {
		keys[i] = key{depth(path)<<16 + len(path), path}
		size += len(path)
	}
	slices.SortFunc(keys, func(a, b key) int {
		if a.order != b.order {
			return cmp.Compare(a.order, b.order)
		}
		return strings.Compare(a.path, b.path)
	})
	// With the text in one block, a search reads memory in order.
	var block strings.Builder
	block.Grow(size)
	all, directories := make(listing, len(keys)), map[string]int32{}
	for i, k := range keys {
		block.WriteString(k.path)
		path := block.String()[block.Len()-len(k.path):]
		folded := fold(path)
		name := nameStart(folded)
		all[i] = entry{path: path, folded: folded, letters: lettersOf(folded[name:]), name: int32(name), parent: directories[path[:nameStart(path)]]}
		all[i].markWords()
		if strings.HasSuffix(path, "/") {
			directories[path] = int32(i + 1)
		}
	}
	return all
}

// markWords finds where words start: after punctuation, and at a capital.
func (e *entry) markWords() {
	name, written := e.folded[e.name:], e.path[nameStart(e.path):]
	for i := range min(len(name), 64) {
		if i == 0 || strings.IndexByte("_-. ", name[i-1]) >= 0 || len(written) == len(name) && written[i] != name[i] {
			e.words |= 1 << i
			e.initials |= lettersOf(name[i : i+1])
		}
	}
}

// fold removes the differences of case and, for macOS, of how accents are stored.
func fold(text string) string { return strings.ToLower(norm.NFC.String(text)) }

func depth(path string) int { return strings.Count(path[:len(path)-1], "/") }

func nameStart(path string) int { return strings.LastIndexByte(path[:len(path)-1], '/') + 1 }

func lettersOf(text string) (set uint64) {
	for i := range len(text) {
		set |= 1 << ((text[i] + text[i]>>6*32) % 64) // keeps letters apart from digits and punctuation
	}
	return set
}
