package textedit

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/zettcode/zettcode/internal/plain"
)

// RefuseArtifacts finds what a model wrote about a file instead of for it: read_file's line numbers, or a comment
// that stands in for code. The text is to replace old, in the file of that name; both may be parts of it.
// The error continues the name of the argument. The caller adds how to insist.
func RefuseArtifacts(name, old, text string) error {
	extension := strings.ToLower(path.Ext(name))
	if line := numberedLine(old, text, plain.Listed(".tsv .tab .csv .dat", extension)); line != "" {
		return fmt.Errorf("has read_file's line numbers, as in %q. They are not part of the file: leave them out", plain.Head(line, 80))
	}
	// Prose shows shortened code as a matter of course.
	if line := elision(old, text, plain.Listed(".md .mdx .markdown .rst .adoc .txt", extension)); line != "" {
		return fmt.Errorf("has the placeholder %q, which would be written as it is, in place of what it stands for. "+
			"Write those lines out, or edit only the lines that change", line)
	}
	return nil
}

// numberedLine returns the first line of text that has a number in read_file's way, if the numbers
// are not data: they count up through most of the text, or stand before lines of old.
func numberedLine(old, text string, isTable bool) (first string) {
	var lines, counting, previous int
	var contents []string
	for line := range strings.Lines(text) {
		lines++
		number, content, ok := cutLineNumber(line)
		if ok && (first == "" || number == previous+1) {
			counting++
		}
		if ok && !plain.IsBlank(content) {
			contents = append(contents, strings.TrimSpace(content))
			if first == "" {
				first = strings.TrimRight(line, "\r\n")
			}
		}
		previous = number
	}
	if first == "" {
		return ""
	}
	known := map[string]bool{}
	for line := range strings.Lines(old) {
		if _, content, ok := cutLineNumber(line); ok && !plain.IsBlank(content) {
			return ""
		}
		known[strings.TrimSpace(line)] = true
	}
	copied := len(slices.DeleteFunc(contents, func(content string) bool { return !known[content] }))
	countsUp := 2*counting > lines && (counting > 1 || old != "")
	if countsUp && (!isTable || copied > 0) || !isTable && copied >= 2 && counting > 0 {
		return first
	}
	return ""
}

// cutLineNumber also knows Claude Code's arrow, and an empty line that has lost its tab.
func cutLineNumber(line string) (number int, content string, ok bool) {
	line = strings.TrimLeft(line, " ")
	rest := strings.TrimLeft(line, "0123456789")
	if len(rest) == len(line) || line[0] == '0' {
		return 0, "", false
	}
	number, err := strconv.Atoi(line[:len(line)-len(rest)])
	content, ok = strings.CutPrefix(rest, "\t")
	if !ok {
		content, ok = strings.CutPrefix(rest, "→")
	}
	return number, content, err == nil && (ok || plain.IsBlank(rest))
}

// elision returns the first new line of text that stands in for others.
// Where its words leave a doubt, it counts only if the text is much shorter than old.
func elision(old, text string, isProse bool) string {
	const leastLost = 10
	lost := plain.CountLines(old) - plain.CountLines(text)
	shrinks := lost >= leastLost && 4*lost >= plain.CountLines(old)
	previous := ""
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		sure, possible := readsAsElision(line)
		// In the middle of a comment, dots belong to a sentence or an example.
		if (sure && (!isProse || lost > 0) || possible && shrinks && !isComment(previous)) && !hasLine(old, line) {
			return line
		}
		previous = line
	}
	return ""
}

func hasLine(text, trimmed string) bool {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == trimmed {
			return true
		}
	}
	return false
}

// readsAsElision is sure of "// ... existing code ..." and "# rest of the file unchanged", and finds "// ..." possible.
func readsAsElision(line string) (sure, possible bool) {
	const longest = 120
	if line == "" || len(line) > longest || !strings.ContainsRune("/#-;%<{[(.", rune(line[0])) && !strings.HasPrefix(line, "…") {
		return false, false
	}
	body := strings.Trim(line, "/#-;%<>!{}[]()* \t")
	words := strings.Trim(body, ".… \t()[]")
	dotted := strings.HasPrefix(body, "...") && !strings.HasPrefix(body, "....") || strings.HasPrefix(body, "…")
	if words == "" {
		return false, dotted
	}
	// Code has spreads such as "...rest" and "[...existing]", and prose has lists such as "- the rest is unchanged".
	if !isComment(line) && (line[0] == '-' || !strings.Contains(words, " ") || strings.ContainsAny(words, ",:;=({\"'")) {
		return false, false
	}
	return wordsOfElision(words, dotted, strings.HasSuffix(body, "...") || strings.HasSuffix(body, "…"))
}

// wordsOfElision judges the words of a remark, which dots may lead and trail.
func wordsOfElision(words string, dotted, trails bool) (sure, possible bool) {
	said := strings.FieldsFunc(strings.ToLower(words), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(said) > 10 {
		return false, false
	}
	// A phrase can be tied to the start with ^, and to the end with $.
	sentence := "^ " + strings.TrimPrefix(strings.Join(said, " "), "the ") + " $"
	says := func(phrases string) bool {
		for phrase := range strings.SplitSeq(phrases, ",") {
			if strings.Contains(sentence, phrase) {
				return true
			}
		}
		return false
	}
	isRest := says("^ rest ,^ existing ,^ keep existing ,^ remaining ,^ remainder ,^ everything else ,其余,原有,现有")
	isOther := isRest || says(" rest of , existing , previous , original , other , more ,其他")
	isCode := says(" code , file , implementation , lines , content , methods , functions , imports , tests , class ,代码")
	isKept := says(" unchanged , unmodified , the same $, as before , same as above , as is $, omitted , for brevity ,不变,省略")
	sure = (dotted || trails) && (isKept || isOther && isCode) || isRest && isCode && isKept
	return sure, sure || dotted && (isOther || trails) || isKept && (isOther || len(said) <= 2) || isRest && isCode
}

func isComment(line string) bool {
	return slices.ContainsFunc([]string{"//", "#", "/*", "{/*", "<!--", "--", ";", "%", "(*", "{#"}, func(mark string) bool { return strings.HasPrefix(line, mark) })
}
