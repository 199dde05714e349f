package secrets

import (
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

// weakSecret returns a value such as "swordfish", which is a secret by its name but too ordinary to hide in all text.
// It is hidden only after its lead.
func (a assignment) weakSecret() (found []secret) {
	const shortestWeak = 4
	value := strings.TrimSpace(a.value)
	words := wordsOf(value)
	if a.lead == "" || len(value) < shortestWeak || len(words) == 0 || classifyName(a.name) != secretName || isPlaceholder(value) || isPath(value) {
		return nil
	}
	isSetting := plain.Listed("true false null auto ignore optional string text boolean authorization bearer", strings.ToLower(value))
	// Under another name, only a single word is more likely the secret than the name of one.
	isWord := !strings.ContainsFunc(value, func(r rune) bool { return !isAlphanumeric(r) }) && strings.Trim(value, digits) != ""
	// Lexers and tokenizers have tokens too, as in token: "keyword".
	if strings.HasSuffix(strings.ToLower(a.name), "token") && !a.suspect && isOrdinary(value) {
		return nil
	}
	isPassword := strings.Contains(strings.ToLower(a.name), "passw") && !strings.ContainsAny(value, " ([{<$")
	if isSetting || isSecretWord(words[len(words)-1]) || !isWord && !isPassword {
		return nil
	}
	return []secret{{name: a.name, value: value, lead: a.lead}}
}
