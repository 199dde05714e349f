package grep

import (
	"regexp"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/internal/textfile"
)

// A search for a name is mostly followed by a read of its definition. A narrow search shows that at once.
const (
	FewMatches      = 8
	definitionLines = 60
	definitionBytes = 3000
)

// definitionStart captures the name in a line that defines it with a keyword.
var definitionStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|static|abstract|final|async|unsafe|const)\s+)*` +
		`(?:func(?:\s*\([^)]*\))?|function\*?|def|fn|fun|class|struct|enum|interface|trait|type)\s+(\w+)\s*(?:[^\w\s.,]|\w+.*[{=])`)
})

// defines reports whether a match covers the whole name that its line defines.
func defines(line []byte, found span) bool {
	if len(line) > LineBytes {
		return false
	}
	at := definitionStart().FindSubmatchIndex(line)
	return at != nil && found.start <= at[2] && at[3] <= found.end
}

// DefinitionBody takes the first line of a definition from lines, and returns those that follow. Indentation tells where it ends.
func DefinitionBody(lines *textfile.LineReader, known *secrets.Set) (body []string, complete bool) {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	header, _ := lines.Next(LineBytes)
	size, filled := 0, 0
	for lines.More() {
		line, _ := lines.Next(LineBytes + secrets.CutMargin)
		text := strings.TrimSpace(line)
		outside := text != "" && indent(line) <= indent(header)
		// Brackets close a list of parameters or open the body. Labels and directives stand at the margin.
		continues := outside && (strings.ContainsAny(text[:1], "){]>") || text == "where" ||
			strings.HasSuffix(header, "{") && (strings.HasSuffix(text, ":") || text[0] == '#'))
		closes := outside && (text[0] == '}' || text == "end")
		switch {
		case outside && !continues && !closes:
			return body[:filled], true
		case len(body) == definitionLines || size > definitionBytes:
			return body, false
		}
		body = append(body, known.Excerpt(line, 0, LineBytes))
		size += len(body[len(body)-1])
		if text != "" {
			filled = len(body)
		}
		if closes && !strings.HasSuffix(text, "{") {
			break
		}
	}
	return body[:filled], true
}
