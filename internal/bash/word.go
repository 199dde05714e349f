package bash

import (
	"os"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Word is one word of a command, without its quotes.
type Word struct {
	// Text has "~/" and $HOME expanded. Of a dynamic word it is the part before the first expansion.
	Text string
	// Dynamic means that the text is known only when the script runs. It may then also be several words, or none.
	Dynamic bool
	// Glob means that it has *, ? or [ outside quotes.
	Glob bool
}

// IsLiteral reports whether the program gets exactly Text.
func (w Word) IsLiteral() bool { return !w.Dynamic && !w.Glob }

func wordOf(word *syntax.Word) (w Word) {
	if word == nil {
		return w
	}
	for i, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			w.addUnquoted(part.Value, i == 0, len(word.Parts) == 1)
		case *syntax.SglQuoted:
			w.add(part.Value, part.Dollar)
		case *syntax.DblQuoted:
			w.add("", part.Dollar)
			for _, inner := range part.Parts {
				if lit, ok := inner.(*syntax.Lit); ok {
					w.add(unescape(lit.Value, escapedInQuotes), false)
				} else {
					w.addExpansion(inner)
				}
			}
		default:
			w.addExpansion(part)
		}
	}
	return w
}

func (w *Word) add(text string, dynamic bool) {
	w.Dynamic = w.Dynamic || dynamic
	if !w.Dynamic {
		w.Text += text
	}
}

func (w *Word) addExpansion(part syntax.WordPart) {
	v, ok := part.(*syntax.ParamExp)
	isHome := ok && v.Param != nil && v.Param.Value == "HOME" && !v.Length && v.Exp == nil && v.Repl == nil && !isOpaque(v)
	home := os.Getenv("HOME")
	w.add(home, !isHome || home == "" || strings.ContainsAny(home, " \t\n*?["))
}

// Directory returns the directory that a dynamic word surely starts in, if it shows one. Another word stays as it is.
func (w Word) Directory() Word {
	if end := strings.LastIndexByte(w.Text, '/'); w.Dynamic && end > 0 {
		return Word{Text: w.Text[:end], Glob: w.Glob}
	}
	return w
}

func (w *Word) addUnquoted(text string, first, alone bool) {
	if first && (strings.HasPrefix(text, "~/") || text == "~" && alone) {
		home, err := os.UserHomeDir()
		w.add(home, err != nil)
		text = text[1:]
	}
	// Braces make a list, apart from find's {}. A tilde is also expanded after = and :.
	braces := strings.Contains(strings.ReplaceAll(text, "{}", ""), "{") || strings.Contains(text, "{}") && strings.ContainsAny(text, ",")
	tilde := first && strings.HasPrefix(text, "~") || strings.Contains(text, "=~") || strings.Contains(text, ":~")
	w.Glob = w.Glob || strings.ContainsAny(text, "*?[") && text != "["
	if braces {
		text, _, _ = strings.Cut(text, "{")
	}
	w.add(unescape(text, ""), tilde)
	w.add("", braces)
}

const escapedInQuotes = "$`\"\\\n"

// unescape removes the backslash before the special characters, or with none before any character.
func unescape(text, special string) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (special == "" || strings.IndexByte(special, text[i+1]) >= 0) {
			i++
			if text[i] == '\n' {
				continue
			}
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

// Quote returns a word as a shell would need it.
func Quote(word string) string {
	isPlain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-+=./:@,", r)
	}
	if word != "" && strings.TrimFunc(word, isPlain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Join returns a command line that a shell reads as these words.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
