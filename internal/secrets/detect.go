package secrets

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/zettcode/zettcode/internal/plain"
)

// assignment is a variable of the environment or of a dotenv file, or a field of a config file.
type assignment struct {
	name, value string
	// lead is the text from the name up to the value, if both are on one line.
	lead string
	// suspect makes a random value a secret under nearly any name, as in a dotenv file. The environment is full of harmless ids.
	suspect bool
	// isOrdinaryText means that the value is likely to stand in source code too.
	isOrdinaryText bool
}

// secrets returns the parts of the value to hide. Each is hidden in all text, the user's source code
// included, so the less a name says, the more random its value must look.
func (a assignment) secrets() (found []secret) {
	if a.name == "PWD" { // It is the shell's directory, whatever it looks like.
		return nil
	}
	if !a.isOrdinaryText {
		for _, part := range a.secretParts() {
			if len(part) >= shortest && !isPlaceholder(part) {
				found = append(found, secret{name: a.name, value: part})
			}
		}
	}
	if len(found) == 0 {
		return a.weakSecret()
	}
	return found
}

// secretsAmong returns those of one file. For development, the project's name often serves as user, database and password.
// It is left out, since it stands all over the source code.
func secretsAmong(assignments []assignment) (found []secret) {
	for _, a := range assignments {
		found = append(found, a.secrets()...)
	}
	if len(found) == 0 {
		return nil
	}
	isName := map[string]bool{}
	for _, a := range assignments {
		if words := wordsOf(a.name); len(words) > 0 && plain.Listed("user username name db database", words[len(words)-1]) {
			isName[strings.TrimSpace(a.value)] = !isUnusual(a.value)
		}
	}
	return slices.DeleteFunc(found, func(one secret) bool { return isName[one.value] })
}

func (a assignment) secretParts() []string {
	value, kind := strings.TrimSpace(a.value), classifyName(a.name)
	var fields map[string]any
	switch {
	case len(value) < shortest:
	case strings.HasPrefix(value, "{") && json.Unmarshal([]byte(value), &fields) == nil:
		return secretsOfJSON(a.name, fields, false)
	case strings.Contains(value, "\n") || strings.HasPrefix(value, "-----BEGIN"):
		return a.secretLines(kind)
	case strings.Contains(value, "://"):
		return append(a.secretsOfURL(value), secretFields(value)...)
	case strings.Contains(value, "@tcp("), strings.Contains(value, "@unix("): // MySQL's address has no scheme.
		return a.secretsOfURL("://" + value)
	case isPath(value):
	case kind == secretName && !isOrdinary(value),
		kind == ambiguousName && isUnusual(value),
		kind == neutralName && looksRandom(value) && (a.suspect && !strings.ContainsAny(value, " ;") || hasTokenPrefix(value)):
		return []string{value, strings.TrimPrefix(strings.TrimPrefix(value, "Bearer "), "Basic ")}
	default:
		return secretFields(value)
	}
	return nil
}

// secretFields reads a connection string or a list of options, whose fields are parted by semicolons or else by spaces.
func secretFields(value string) (parts []string) {
	fields := strings.Split(value, ";")
	if len(fields) == 1 {
		fields = strings.Fields(value)
	}
	if len(fields) == 1 {
		return nil
	}
	for _, field := range fields {
		name, text, _ := strings.Cut(field, "=")
		parts = append(parts, assignment{name: name, value: strings.Trim(text, `"'`)}.secretParts()...)
	}
	return parts
}

// secretsOfJSON searches a decoded value at any depth. Suspect means that something around it is named like a secret.
func secretsOfJSON(name string, value any, suspect bool) (parts []string) {
	switch value := value.(type) {
	case string:
		return assignment{name: name, value: value, suspect: suspect}.secretParts()
	case []any:
		for _, item := range value {
			parts = append(parts, secretsOfJSON(name, item, suspect)...)
		}
	case map[string]any:
		suspect = suspect || classifyName(name) >= ambiguousName
		for _, field := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, secretsOfJSON(field, value[field], suspect)...)
		}
	}
	return parts
}

// secretLines makes each line a secret of its own, since files are read, searched and compared by the line.
func (a assignment) secretLines(kind nameKind) (parts []string) {
	isPrivateKey := strings.Contains(a.value, keyLabel)
	for line := range strings.Lines(strings.ReplaceAll(a.value, `\n`, "\n")) {
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, "-----") && strings.Count(line, "-----") <= 2:
		case isPrivateKey:
			parts = append(parts, line)
		case kind >= ambiguousName:
			parts = append(parts, assignment{name: a.name, value: strings.TrimLeft(line, "-"), suspect: a.suspect}.secretParts()...)
		}
	}
	return parts
}

func (a assignment) secretsOfURL(address string) (found []string) {
	for _, m := range passwordsIn(address) {
		found = append(found, address[m.start:m.end])
	}
	if found == nil {
		found = []string{unescapedPassword(address)}
	}
	found = slices.DeleteFunc(found, isOrdinary)
	address, query, _ := strings.Cut(address, "?")
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if kind := classifyName(name); kind == secretName && !isOrdinary(value) || (kind == ambiguousName || name == "sig") && isUnusual(value) {
			found = append(found, value)
		}
	}
	// A webhook's address ends in its key, and so does that of many a service.
	last, name := address[strings.LastIndexByte(address, '/')+1:], strings.ToUpper(a.name)
	isKey := strings.Contains(name, "WEBHOOK") || a.suspect && !strings.Contains(name, "PUBLIC") && !strings.Contains(last, ".")
	if isKey && looksRandom(last) && !strings.ContainsAny(last, ";:@") {
		found = append(found, last)
	}
	return found
}

// nameKind is what a name says about its value.
type nameKind int

const (
	// publicName is that of something to be shown, as NEXT_PUBLIC_KEY, TOKEN_FILE or GIT_COMMIT.
	publicName nameKind = iota
	neutralName
	// ambiguousName may be that of a secret, as STRIPE_KEY is and SORT_KEY is not.
	ambiguousName
	secretName
)

// classifyName goes by whole words, since GIT_AUTHOR_NAME and PASSENGER_ENV name no secrets.
func classifyName(name string) nameKind {
	words := wordsOf(name)
	for len(words) > 1 && strings.Trim(words[len(words)-1], digits) == "" {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return neutralName
	}
	has := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return plain.Listed(list, word) })
	}
	last := words[len(words)-1]
	switch {
	case isSecretWord(last) && (last != "token" || !has("public")):
		return secretName
	case has("public publishable pub"):
		return publicName
	case last == "key" && has("api access secret private signing encryption master license account auth"):
		return secretName
	case last == "id" && has("access"):
		return ambiguousName
	case plain.Listed("id ids file path dir sock socket url uri endpoint host hostname domain name user username email type header prefix algorithm provider "+
		"method mode ttl expiry sha commit revision hash digest checksum version tag image bucket region model arn address fingerprint", last) && !has("password"):
		return publicName
	case slices.ContainsFunc(words, isSecretWord), has("key keys auth authorization cookie credential credentials creds pat salt pepper"):
		return ambiguousName
	}
	return neutralName
}

func isSecretWord(word string) bool {
	return plain.Listed("pass pwd pw secrets mnemonic", word) || slices.ContainsFunc([]string{"token", "secret", "password", "passwd", "passphrase", "apikey"},
		func(end string) bool { return strings.HasSuffix(word, end) })
}

// wordsOf splits snake_case, kebab-case and camelCase, and returns lower case.
func wordsOf(text string) []string {
	var b strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsLower(previous) && unicode.IsUpper(r) {
			b.WriteByte(' ')
		}
		b.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(b.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// hasWord reports whether one of the words of a name is in the list.
func hasWord(name, list string) bool {
	return slices.ContainsFunc(wordsOf(name), func(word string) bool { return plain.Listed(list, word) })
}

const digits = "0123456789"

func isAlphanumeric(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

func runsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isAlphanumeric(r) })
}

// looksRandom reports whether the text has a long run of letters and digits, as keys do and words and versions do not.
func looksRandom(text string) bool {
	return slices.ContainsFunc(runsOf(text), func(run string) bool { return len(run) >= 16 && strings.ContainsAny(run, digits) })
}

// isUnusual reports whether the value is neither an identifier, such as created_at or user:v2, nor a number.
func isUnusual(value string) bool {
	count := 0
	for _, r := range value {
		if unicode.IsDigit(r) {
			count++
		}
	}
	hasLongRun := slices.ContainsFunc(runsOf(value), func(run string) bool { return len(run) >= 20 })
	return hasLongRun || looksRandom(value) || len(value) >= shortestKey && count >= 3 && strings.ContainsFunc(value, unicode.IsLetter)
}

// isOrdinary reports whether the value is a short word or number, which may stand anywhere.
func isOrdinary(value string) bool {
	isWord := !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune(" _-.", r) })
	return len(value) < shortestKey && (isWord || strings.Trim(value, digits+".") == "")
}

// isPlaceholder reports whether the value stands for a secret, or is a default that everybody knows.
func isPlaceholder(value string) bool {
	if isReference(value) || strings.Trim(value, "xX*.0-_") == "" {
		return true
	}
	if looksRandom(value) {
		return false
	}
	words, common := wordsOf(value), true
	for _, word := range words {
		if plain.Listed("your yours changeme changethis example placeholder dummy todo replace replaceme insert redacted here", word) || strings.HasPrefix(word, "xxxx") {
			return true
		}
		common = common && plain.Listed("password passwd pass pwd secret token key api my the a some change me this in user username db test testing dev development local "+
			"production default admin root guest postgres postgresql mysql redis minioadmin mypassword mysecret mysecretpassword not set needed required none", strings.TrimRight(word, "123"))
	}
	return common && len(words) > 0
}

// isReference reports whether the value is filled in from elsewhere, or is the name of a variable.
func isReference(value string) bool {
	const upper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	name, expands := strings.CutPrefix(value, "$")
	isName := expands && strings.Trim(name, upper+digits) == "" || strings.Contains(name, "_") && strings.Trim(name, upper) == ""
	return isName || strings.Contains(value, "${") || strings.HasPrefix(value, "$(") || strings.HasPrefix(value, "{{") ||
		strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">") || strings.Contains(value, markerEnd)
}

// isPath tells a path from a value in Base64, which can start with a slash too.
func isPath(value string) bool {
	if strings.HasPrefix(value, "/") {
		first, _, _ := strings.Cut(value[1:], "/")
		return !strings.ContainsAny(value, "+=") && (strings.Contains(value, ".") || first == strings.ToLower(first) && len(first) > 2 || plain.Listed("Users Library Volumes Applications", first))
	}
	extension := value[strings.LastIndexByte(value, '.')+1:]
	return strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") || strings.HasPrefix(value, "~/") || strings.HasPrefix(value[1:], `:\`) ||
		plain.Listed("json pem key p12 pfx crt txt yml yaml toml jks sock", extension)
}

func hasTokenPrefix(value string) bool {
	return slices.ContainsFunc([]string{"ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "sk-", "sk_live_", "xoxb-", "xoxp-", "npm_"},
		func(prefix string) bool { return strings.HasPrefix(value, prefix) })
}

// spellings returns the value as it is, and as JSON, a shell and a URL have it.
func spellings(value string) []string {
	all := []string{value}
	if !strings.ContainsFunc(value, func(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '-' }) {
		return all
	}
	unescaped, _ := url.PathUnescape(value)
	inJSON := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value)
	inShell := strings.NewReplacer("$", `\$`, "`", "\\`").Replace(inJSON)
	if strings.Contains(unescaped, "\n") {
		unescaped = ""
	}
	return append(all, inJSON, inShell, strings.ReplaceAll(value, "'", `'\''`), url.QueryEscape(value), unescaped)
}
