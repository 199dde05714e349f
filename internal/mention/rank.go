package mention

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// listing holds paths in the order that breaks ties: shallow first, then short. A directory thus
// comes before its content.
type listing []entry

type entry struct {
	path string
	// folded is the path as queries are compared with it.
	folded string
	// letters is the set of bytes in the name.
	letters uint64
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
		all[i] = entry{path, folded, lettersOf(folded[name:]), int32(name), directories[path[:nameStart(path)]]}
		if strings.HasSuffix(path, "/") {
			directories[path] = int32(i + 1)
		}
	}
	return all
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

// rank says how a path matches. Lower is better.
type rank int

const (
	wholeName rank = iota // with or without its extension
	nameStarts
	inName
	pathStarts
	inPath
	wordsOfName // in pieces that each start a word: "ufc" in user_file_cache.go
	lettersOfName
	lettersOfPath
	noMatch
)

// search returns the best paths that hold the characters of query in order.
func (all listing) search(query string, limit int) []string {
	const longestQuery = 1024
	query = fold(strings.TrimPrefix(query, "./"))
	if limit < 1 || len(query) > longestQuery {
		return nil
	}
	// needs[n] is the set of bytes in query[n:].
	needs := make([]uint64, len(query)+1)
	for n := range needs {
		needs[n] = lettersOf(query[n:])
	}
	// found[i] is how much of the query directory i holds, so that each name is read once, not once for every path below it.
	found := make([]uint16, len(all)+1)
	best := ranking{limit: limit, bar: noMatch}
	for i := 0; i < len(all) && best.bar > wholeName; i++ {
		e := &all[i]
		n := int(found[e.parent])
		if n < len(query) && (needs[n]&^e.letters == 0 || e.folded[len(e.folded)-1] == '/') {
			n += advance(e.folded[e.name:], query[n:])
		}
		found[i+1] = uint16(n)
		if n < len(query) {
			continue
		}
		if r := e.rank(query, needs[0]&^e.letters == 0, best.bar); r < best.bar {
			best.add(r, e.path)
		}
	}
	paths := slices.Concat(best.paths[:]...)
	return paths[:min(len(paths), limit)]
}

// ranking keeps the first paths of each rank.
type ranking struct {
	paths [noMatch][]string
	limit int
	// bar is the rank that a later path must beat to get in.
	bar rank
}

func (b *ranking) add(r rank, path string) {
	b.paths[r] = append(b.paths[r], path)
	count := 0
	for r := range b.bar {
		if count += len(b.paths[r]); count >= b.limit {
			b.bar = r
			return
		}
	}
}

// rank judges a path that is known to match. It skips the work for ranks that cannot beat bar.
func (e *entry) rank(query string, nameHasLetters bool, bar rank) rank {
	name := e.folded[e.name:]
	if nameHasLetters {
		switch at := strings.Index(name, query); {
		case at == 0 && (query == "" || len(name) == len(query) || name[len(query)] == '.' || name[len(query)] == '/'):
			return wholeName
		case at == 0:
			return nameStarts
		case at > 0:
			return inName
		}
	}
	switch {
	case bar > pathStarts && strings.HasPrefix(e.folded, query):
		return pathStarts
	case bar > inPath && strings.Contains(e.folded, query):
		return inPath
	case bar <= wordsOfName || !nameHasLetters || advance(name, query) < len(query):
		return lettersOfPath
	case startsWords(name, e.path[nameStart(e.path):], query):
		return wordsOfName
	}
	return lettersOfName
}

// advance returns the length of the longest start of query whose characters text holds in order.
func advance(text, query string) int {
	for n, r := range query {
		at := strings.IndexRune(text, r)
		if at < 0 {
			return n
		}
		_, size := utf8.DecodeRuneInString(text[at:])
		text = text[at+size:]
	}
	return len(query)
}

// startsWords reports whether query is made of the starts of words in name. written is name before folding.
func startsWords(name, written, query string) bool {
	n, inStep := 0, true
	for i := 0; i < len(name) && n < len(query); i++ {
		starts := inStep || strings.IndexByte("_-. ", name[i-1]) >= 0 || len(written) == len(name) && written[i] != name[i]
		if inStep = starts && name[i] == query[n]; inStep {
			n++
		}
	}
	return n == len(query)
}
