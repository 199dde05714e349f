package secrets

import (
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

// settingWords say something about a secret, and are none.
const settingWords = `true false null auto always never enabled disabled ignore optional empty missing undefined unset
	string text boolean authorization bearer`

// weakSecret returns a value such as "swordfish", which is a secret by its name but too ordinary to hide in all text.
// It is hidden only after its lead.
func (a assignment) weakSecret() (found []secret) {
	const shortestWeak = 4
	value := strings.TrimSpace(a.value)
	words := wordsOf(value)
	if a.lead == "" || len(value) < shortestWeak || len(words) == 0 || classifyName(a.name) != secretName || isPlaceholder(value) || isPath(value) {
		return nil
	}
	// Lexers and tokenizers have tokens too, as in token: "keyword".
	isLexeme := strings.HasSuffix(strings.ToLower(a.name), "token") && !a.suspect && isOrdinary(value)
	// Under another name, only a single word is more likely the secret than the name of one.
	isWord := !strings.ContainsFunc(value, func(r rune) bool { return !isAlphanumeric(r) }) && strings.Trim(value, digits) != ""
	isPassword := strings.Contains(strings.ToLower(a.name), "passw") && !strings.ContainsAny(value, " ([{<$")
	if plain.Listed(settingWords, strings.ToLower(value)) || isLexeme || isSecretWord(words[len(words)-1]) || !isWord && !isPassword {
		return nil
	}
	return []secret{{name: a.name, value: value, lead: a.lead}}
}
