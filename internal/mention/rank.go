package mention

import (
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
)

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
	// A path takes over what its directory holds of the query, so each name is read only once.
	states := make([]progress, len(all)+1)
	reach := strings.LastIndexByte(query, '/') + 1
	best := ranking{limit: limit, cutoff: noMatch}
	for i := 0; i < len(all) && best.cutoff > wholeName; i++ {
		e := &all[i]
		state, isDir := states[e.parent], e.folded[len(e.folded)-1] == '/'
		if n := int(state.found); n < len(query) && (isDir || needs[n]&^e.letters == 0) {
			state.found += uint16(advance(e.folded[e.name:], query[n:]))
		}
		if int(state.found) == len(query) {
			nameHasLetters := needs[0]&^e.letters == 0
			if !state.whole && (reach > 0 || isDir && nameHasLetters) {
				state.whole = strings.Contains(e.folded[max(int(e.name)-reach, 0):], query)
			}
			if r := e.rank(query, nameHasLetters, state.whole, best.cutoff); r < best.cutoff {
				best.add(r, e.path)
			}
		}
		states[i+1] = state
	}
	paths := slices.Concat(best.paths[:]...)
	return paths[:min(len(paths), limit)]
}

// progress is what a path holds of the query.
type progress struct {
	// found counts the query's bytes that it holds in order.
	found uint16
	// whole means that it holds the query in one piece.
	whole bool
}

// ranking keeps the first paths of each rank.
type ranking struct {
	paths [noMatch][]string
	limit int
	// cutoff is the rank that a later path must beat to get in.
	cutoff rank
}

func (b *ranking) add(r rank, path string) {
	b.paths[r] = append(b.paths[r], path)
	count := 0
	for r := range b.cutoff {
		count += len(b.paths[r])
		if count >= b.limit {
			b.cutoff = r
			return
		}
	}
}

// rank scores a path that is known to match. It skips the work for ranks that cannot beat cutoff.
func (e *entry) rank(query string, nameHasLetters, whole bool, cutoff rank) rank {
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
	case whole && strings.HasPrefix(e.folded, query):
		return pathStarts
	case whole:
		return inPath
	case cutoff > wordsOfName && nameHasLetters && e.startsWords(query):
		return wordsOfName
	case cutoff > lettersOfName && nameHasLetters && advance(name, query) == len(query):
		return lettersOfName
	}
	return lettersOfPath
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

// startsWords reports whether query is made of the starts of words in the name.
func (e *entry) startsWords(query string) bool {
	if e.initials&lettersOf(query[:1]) == 0 {
		return false
	}
	name, n := e.folded[e.name:], 0
	for words := e.words; words != 0 && n < len(query); {
		i := bits.TrailingZeros64(words)
		words &= words - 1
		for ; i < len(name) && n < len(query) && name[i] == query[n]; i++ {
			words &^= 1 << i
			n++
		}
	}
	return n == len(query)
}
