package excerpt

import (
	"bytes"
	"slices"
	"strings"
)

// kind is what a line's words say about it.
type kind int

const (
	ordinary kind = iota
	// routine reports a passing test or a step of a build.
	routine
	warning
	// trouble speaks of an error, as the logs of passing tests also do.
	trouble
	// failure is how a test runner, a compiler or a runtime reports one.
	failure
)

// judged is how much of a line decides its kind, shape and origin.
const judged = 240

// classify takes a line without the space around it.
func classify(raw []byte) kind {
	line := string(raw[:min(len(raw), judged)])
	starts := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(line, word) })
	}
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) })
	}
	switch {
	case starts("=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "--- PASS", "--- SKIP", "ok ", "ok\t", "?  ", "PASS", "✓", "✔", "√", "○", "# Subtest",
		"Compiling ", "Checking ", "Downloading ", "Downloaded ", "Collecting ", "Requirement already", "go: downloading"):
		return routine
	case starts("--- FAIL", "FAIL", "not ok", "✕", "✗", "✖", "×", "E  ", "panic:", "fatal error:", "error:", "error[", "Traceback (", "WARNING: DATA RACE"),
		starts("● ") && !starts("● Console"), starts("___") && strings.HasSuffix(line, "___") && has(" "),
		has(" FAILED"):
		return failure
	case has(" PASSED", " SKIPPED", "... ok", "... ignored", "%] Building "):
		return routine
	// These may be in the name of a test that passes.
	case has(": error", ": fatal error", " error TS", "panicked at", "AssertionError", "undefined reference", ": *** ", "Segmentation fault"):
		return failure
	}
	line = strings.ToLower(line)
	switch {
	case has("error", "fail", "exception", "fatal", "panic", "timed out", "expected", "assert"):
		return trouble
	case has("warn"):
		return warning
	}
	return ordinary
}

// The hashes are FNV-1a.
const hashStart, hashPrime = 14695981039346656037, 1099511628211

func mix(hash uint64, b byte) uint64 { return (hash ^ uint64(b)) * hashPrime }

func isDigit(b byte) bool  { return b-'0' < 10 }
func isLetter(b byte) bool { return b|0x20-'a' < 26 || b >= 0x80 }

// hashWords hashes a line up to a number of words. It leaves out spaces, signs and the words that have a digit, such as times and ids.
func hashWords(line []byte, words int) uint64 {
	hash := uint64(hashStart)
	line = line[:min(len(line), judged)]
	for i := 0; i < len(line) && words > 0; {
		start, word, numbered := i, hash, false
		for ; i < len(line) && (isLetter(line[i]) || isDigit(line[i])); i++ {
			word, numbered = mix(word, line[i]), numbered || isDigit(line[i])
		}
		switch {
		case i == start:
			if line[i] != ' ' && line[i] != '-' {
				hash = mix(hash, line[i])
			}
			i++
		case !numbered:
			hash, words = word, words-1
		}
	}
	return hash
}

func shapeOf(line []byte) uint64 { return hashWords(line, judged) }

// originOf stands for the statement that printed a line: by a leading "file.go:17:", or else by its first words.
func originOf(line []byte) uint64 {
	first, _, _ := bytes.Cut(line[:min(len(line), judged)], []byte(" "))
	if n := len(first); n < 4 || first[n-1] != ':' || !isDigit(first[n-2]) || isDigit(first[0]) {
		return hashWords(line, 2)
	}
	hash := uint64(hashStart)
	for _, b := range first {
		hash = mix(hash, b)
	}
	return hash
}
