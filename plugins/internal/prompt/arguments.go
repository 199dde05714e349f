package prompt

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// placeholderPattern also takes the cents of a price such as $1.50, which is then no placeholder.
var placeholderPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\?\$(ARGUMENTS(?:\[\d+\])?|\d+(?:[.,]\d+)?|[A-Za-z_]\w*)`)
})

// parameterPattern matches where a script reads its arguments.
var parameterPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{?[\d@*#]|` + allVariable) })

// allVariable gives an inline command the arguments as they were typed.
const allVariable = "ARGUMENTS"

// arguments are what the user typed behind a command, as one template sees them.
type arguments struct {
	line  string
	words []string
	names []string
	// first is the number of the first word. Claude Code counts from $0, and other agents and its older versions from $1.
	first int
	// used means that a placeholder has taken some of them.
	used bool
}

func newArguments(t Template, line string) *arguments {
	a := &arguments{line: line, words: splitWords(line), names: strings.Fields(strings.Join(t.Names, " ")), first: 1}
	countsFromZero := func(placeholder string) bool {
		return placeholder == "$0" || strings.HasPrefix(placeholder, "$ARGUMENTS[")
	}
	for _, p := range t.parts() {
		// In a command, $0 is more likely awk's.
		if !p.isCommand && slices.ContainsFunc(placeholderPattern().FindAllString(p.text, -1), countsFromZero) {
			a.first = 0
		}
	}
	return a
}

// splitWords splits at spaces, except between quotes that start a word. An apostrophe in a word is only that.
func splitWords(line string) (words []string) {
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		var word string
		word, line = cutWord(line)
		words = append(words, word)
	}
	return words
}

func cutWord(line string) (word, rest string) {
	if line[0] == '"' || line[0] == '\'' {
		if quoted, after, closed := strings.Cut(line[1:], line[:1]); closed {
			return quoted, after
		}
	}
	if end := strings.IndexFunc(line, unicode.IsSpace); end >= 0 {
		return line[:end], line[end:]
	}
	return line, ""
}

// index returns which word a placeholder's name stands for, or -1.
func (a *arguments) index(name string) int {
	if inner, ok := strings.CutPrefix(name, "ARGUMENTS["); ok {
		n, _ := strconv.Atoi(strings.TrimSuffix(inner, "]"))
		return n
	}
	if n, err := strconv.Atoi(name); err == nil {
		return n - a.first
	}
	return slices.Index(a.names, name)
}

// inProse fills in the placeholders.
func (a *arguments) inProse(text string) string {
	var prose strings.Builder
	at := 0
	for _, m := range placeholderPattern().FindAllStringIndex(text, -1) {
		before, placeholder := text[at:m[0]], text[m[0]:m[1]]
		value := a.value(placeholder)
		// A word has lost its quotes, and an attachment's path would end at the first space.
		if strings.HasSuffix(before, "@") && placeholder != "$"+allVariable && strings.Contains(value, " ") {
			value = `"` + value + `"`
		}
		prose.WriteString(before + value)
		at = m[1]
	}
	return prose.String() + text[at:]
}

// value returns what a placeholder stands for. A numbered one without a word stays, since it may be a price or a script's own.
func (a *arguments) value(placeholder string) string {
	escape, name, _ := strings.Cut(placeholder, "$")
	switch i := a.index(name); {
	case name != allVariable && i < 0:
		return placeholder
	case escape != "":
		return "$" + name
	case name == allVariable:
		a.used = true
		return a.line
	case i < len(a.words):
		a.used = true
		return a.words[i]
	case slices.Contains(a.names, name):
		return ""
	}
	return placeholder
}

// inCommand turns the placeholders into parameters of the shell, so that no argument is ever read as code.
func (a *arguments) inCommand(command string) string {
	var script strings.Builder
	at := 0
	for _, m := range placeholderPattern().FindAllStringSubmatchIndex(command, -1) {
		name, quote := command[m[2]:m[3]], openQuote(command[:m[0]])
		i := a.index(name)
		// Between single quotes, $1 belongs to a program such as awk.
		if command[m[0]] == '\\' || name != allVariable && i < 0 || quote == '\'' && unicode.IsDigit(rune(name[0])) {
			continue
		}
		parameter := fmt.Sprintf("${%d}", i+1)
		if name == allVariable {
			parameter = "${" + allVariable + "}"
		}
		switch {
		case quote == '\'':
			parameter = `'"` + parameter + `"'`
		case quote == 0 && name == allVariable:
			parameter = `"$@"`
		case quote == 0 && i < len(a.words):
			parameter = `"` + parameter + `"`
		}
		script.WriteString(command[at:m[0]] + parameter)
		at, a.used = m[1], true
	}
	return script.String() + command[at:]
}

// openQuote returns the quotation mark that is open at the end of a script, or 0.
func openQuote(script string) (quote byte) {
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case c == '\\' && quote != '\'':
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		}
	}
	return quote
}
