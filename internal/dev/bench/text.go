//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"unicode/utf8"
)

// words mixes in wide characters, which cost more to encode and to lay out.
func words(random *rand.Rand, count int) string {
	vocabulary := strings.Fields("buffer socket thread retries queue token parser value is to an closes after write 缓存 线程 日志")
	picked := make([]string, count)
	for i := range picked {
		picked[i] = vocabulary[random.IntN(len(vocabulary))]
	}
	return strings.Join(picked, " ")
}

func lines(random *rand.Rand, count int) string {
	var text strings.Builder
	for range count {
		fmt.Fprintln(&text, words(random, 11))
	}
	return text.String()
}

// article returns at least size characters of headings, paragraphs, lists, code and tables.
func article(random *rand.Rand, size int) string {
	some := func(count int) string { return words(random, count) }
	var text strings.Builder
	for utf8.RuneCountInString(text.String()) < size {
		fmt.Fprintf(&text, "## %s\n\n%s `%s` %s **%s**.\n\n", some(3), some(20), some(1), some(20), some(2))
		fmt.Fprintf(&text, "- %s\n- %s\n\n```go\nfunc load() {\n", some(9), some(9))
		for i := range 4 + random.IntN(17) {
			fmt.Fprintf(&text, "\tm[%d] = open(%q, %d) // %s\n", i, some(2), random.IntN(100), some(3))
		}
		text.WriteString("}\n```\n\n| term | use |\n|---|---|\n")
		for range 4 {
			fmt.Fprintf(&text, "| %s | %s |\n", some(2), some(4))
		}
		text.WriteString("\n")
	}
	return text.String()
}
