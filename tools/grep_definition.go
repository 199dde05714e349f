package tools

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/notebook"
)

// A search for a name is mostly followed by a read of its definition. A narrow search shows that at once.
const (
	fewMatches      = 8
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
	if len(line) > matchBytes {
		return false
	}
	at := definitionStart().FindSubmatchIndex(line)
	return at != nil && found.start <= at[2] && at[3] <= found.end
}

// showDefinition adds the body as context, if there are few matches and exactly one is a definition.
func showDefinition(env *Env, files []fileMatches) {
	var file *fileMatches
	total, definitions, at := 0, 0, 0
	for i := range files {
		total += files[i].count
		for j, match := range files[i].kept {
			if match.defines {
				definitions, file, at = definitions+1, &files[i], j
			}
		}
	}
	if total > fewMatches || definitions != 1 || notebook.Named(file.path) {
		return
	}
	number := file.kept[at].line
	body, complete := readBody(env, file.toolPath, number)
	for _, line := range body {
		number++
		if at+1 < len(file.kept) && file.kept[at+1].line == number {
			at++
		} else {
			file.kept[at].text += fmt.Sprintf("%d-%s\n", number, line)
		}
	}
	if !complete {
		file.kept[at].text += fmt.Sprintf("[The definition goes on at line %d.]\n", number+1)
	}
}

// readBody returns the lines that follow the first line of a definition. Indentation tells where it ends.
func readBody(env *Env, p toolPath, first int) (body []string, complete bool) {
	file, err := p.open()
	if err != nil {
		return nil, true
	}
	defer file.Close()
	lines, err := newLineReader(p.name, file, file.size)
	if err != nil {
		return nil, true
	}
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	lines.skip(first - 1)
	header, _ := lines.next(matchBytes)
	size, filled := 0, 0
	for lines.more() {
		line, _ := lines.next(matchBytes + secretBytes)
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
		body = append(body, env.excerpt(line, 0, matchBytes))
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
