package secrets

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

// IsDotenv reports whether a path is named like a file of real variables: .env, .env.local, .envrc or prod.env, but not .env.example.
func IsDotenv(path string) bool {
	if !strings.Contains(path, ".env") {
		return false
	}
	name := filepath.Base(path)
	if !strings.HasPrefix(name, ".env") && !strings.HasSuffix(name, ".env") || plain.Listed("process.env import.meta.env", name) {
		return false
	}
	return !hasWord(name, exampleWords+" js mjs cjs ts py go rb md")
}

// exampleWords are in the names of files that only show what the real one holds.
const exampleWords = "example examples sample template tmpl tpl dist schema"

// parseDotenv returns the assignments in a file, also those that are commented out, with each reading that a
// loader may have of a value. The dotenv libraries give only one reading, and nothing if a line is malformed.
func parseDotenv(text string) (found []assignment) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for text != "" {
		line, after, _ := strings.Cut(text, "\n")
		name, rest, ok := cutAssignment(strings.TrimLeft(line, "# \t\uFEFF"))
		if !ok {
			text = after
			continue
		}
		lead := line[strings.Index(line, name) : len(line)-len(rest)]
		var values []string
		if quoted, closed := cutQuoted(text[len(line)-len(rest):]); closed {
			values, lead = []string{quoted, unescape(quoted)}, lead+rest[:1]
		} else {
			rest, _, _ = strings.Cut(strings.ReplaceAll(rest, "\t#", " #"), " #")
			rest = strings.TrimLeft(rest, "\"'`")
			beforeHash, _, _ := strings.Cut(rest, "#")
			values = []string{rest, beforeHash}
		}
		for _, value := range slices.Compact(values) {
			found = append(found, assignment{name: name, value: value, lead: lead, suspect: true})
		}
		// The lines of a quoted value are read too, in case its quote was left open by mistake.
		text = after
	}
	return found
}

func unescape(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted
	}
	return strings.NewReplacer(`\n`, "\n", `\r`, "", `\"`, `"`, `\'`, `'`, `\\`, `\`, `\$`, `$`).Replace(quoted)
}

// DotenvValues returns the variables of a file as most loaders read them. It expands no $NAME.
func DotenvValues(text string) map[string]string {
	values := map[string]string{}
	for text != "" {
		line, after, _ := strings.Cut(text, "\n")
		name, rest, ok := cutAssignment(line)
		start := len(line) - len(rest)
		switch quoted, closed := cutQuoted(text[start:]); {
		case !ok || strings.HasPrefix(strings.TrimSpace(line), "#"):
		case closed:
			values[name] = quoted
			if rest[0] == '"' {
				values[name] = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`).Replace(quoted)
			}
			_, after, _ = strings.Cut(text[start+1+len(quoted):], "\n")
		default:
			rest, _, _ = strings.Cut(" "+rest, " #")
			values[name] = strings.TrimSpace(rest)
		}
		text = after
	}
	return values
}

// cutAssignment splits NAME=value or NAME: value, with or without "export".
func cutAssignment(line string) (name, value string, ok bool) {
	at := strings.IndexAny(line, "=:")
	if at < 0 || line[at] == ':' && !strings.HasPrefix(line[at:], ": ") {
		return "", "", false
	}
	words := strings.Fields(line[:at])
	if len(words) == 0 || len(words) > 1 && !plain.Listed("export set declare", words[0]) {
		return "", "", false
	}
	name = words[len(words)-1]
	return name, strings.TrimLeft(line[at+1:], " \t"), strings.TrimFunc(name, isNameRune) == ""
}

func isNameRune(r rune) bool { return isAlphanumeric(r) || r == '_' || r == '.' || r == '-' }

// cutQuoted returns what stands between the quote that the text starts with and its partner, which ends a line or a word.
func cutQuoted(text string) (quoted string, closed bool) {
	const longestValue = 64 << 10
	if text == "" || !strings.ContainsAny(text[:1], "\"'`") {
		return "", false
	}
	for i := 1; i < min(len(text), longestValue); i++ {
		endsWord := i+1 == len(text) || strings.ContainsAny(text[i+1:i+2], " \t\n#;,")
		switch {
		case text[i] == '\\' && text[0] == '"':
			i++
		case text[i] == text[0] && endsWord:
			return text[1:i], true
		case text[i] == text[0] && text[i-1] == '=' && strings.Contains(text[:i], "\n"): // It opens a later value.
			return "", false
		}
	}
	return "", false
}

// AddDotenv hides the secrets in the text of a dotenv file.
func (s *Set) AddDotenv(text string) {
	if s != nil {
		s.addNamed(secretsAmong(parseDotenv(text)))
	}
}
