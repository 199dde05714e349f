package bash

import (
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

// sedFiles takes sed's arguments apart. Known is false for an option or a script that is not plainly one to change text.
func sedFiles(args []Word) (files []Word, known bool) {
	var scripts []Word
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg.Dynamic:
			return append(files, args[i:]...), false
		case arg.Text == "-e" && i+1 < len(args):
			i++
			scripts = append(scripts, args[i])
		case arg.Text == "": // the empty suffix of BSD's -i
		case !strings.HasPrefix(arg.Text, "-"):
			files = append(files, arg)
		case !plain.Listed("-i -i.bak -n -E -r -Ei -ri --in-place", arg.Text):
			return append(files, args[i+1:]...), false
		}
	}
	if len(scripts) == 0 && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	return files, !slices.ContainsFunc(scripts, func(script Word) bool { return !script.IsLiteral() || !onlyChangesText(script.Text) })
}

// onlyChangesText accepts addresses, blocks, and the commands s, d, p and q. Others, such as e and w, run programs and write files.
func onlyChangesText(script string) bool {
	for script != "" {
		first, ok := script[0], true
		script = script[1:]
		switch {
		case strings.IndexByte("0123456789,$!{};dpq \t\n", first) >= 0:
		case first == '/':
			script, ok = skipPast(script, '/', true)
		case first == 's' && script != "" && strings.IndexByte("/|#,:@!%~", script[0]) >= 0:
			delimiter := script[0]
			if script, ok = skipPast(script[1:], delimiter, true); ok {
				script, ok = skipPast(script, delimiter, false)
			}
			script = strings.TrimLeft(script, "gpiI0123456789")
			ok = ok && (script == "" || strings.IndexByte(";} \t\n", script[0]) >= 0)
		default:
			return false
		}
		if !ok {
			return false
		}
	}
	return true
}

// skipPast returns what follows the next delimiter that is not escaped.
// In a pattern, seds disagree on whether one inside brackets counts, so such a pattern is not accepted.
func skipPast(text string, delimiter byte, pattern bool) (rest string, ok bool) {
	brackets := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && brackets == 0:
			i++
		case c == delimiter:
			return text[i+1:], brackets == 0
		case c == '[' && pattern:
			brackets++
			// A ] that comes first is a member.
			if next := strings.TrimPrefix(text[i+1:], "^"); strings.HasPrefix(next, "]") {
				brackets++
			}
		case c == ']' && brackets > 0:
			brackets--
		}
	}
	return "", false
}
