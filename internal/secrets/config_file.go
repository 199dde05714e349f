package secrets

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/walk"
)

// configFormat is how a file other than a dotenv file may hold secrets, as told by its name.
type configFormat int

const (
	notConfig configFormat = iota
	// configData is YAML, TOML, JSON, XML and the like, or a file that is one secret.
	configData
	// configCode is source code such as local_settings.py, in which only a quoted value can be a secret.
	configCode
)

func configFormatOf(path string) configFormat {
	name := filepath.Base(path)
	format := notConfig
	switch strings.ToLower(strings.TrimPrefix(filepath.Ext(name), ".")) {
	case "yml", "yaml", "toml", "json", "jsonc", "ini", "cfg", "cnf", "conf", "config", "properties", "xml", "plist", "xcconfig",
		"tfvars", "tfstate", "hcl", "vars", "npmrc", "pypirc", "pem":
		format = configData
	case "py", "php", "js", "mjs", "cjs", "ts", "rb", "exs", "sh", "swift", "h":
		if hasWord(name, "config settings local secret secrets credentials") {
			format = configCode
		}
	case "", "txt", "key", strings.TrimPrefix(name, "."):
		if IsSecretName(name) || strings.HasPrefix(name, "id_") {
			format = configData
		}
	}
	if format != notConfig && hasWord(name, exampleWords) {
		return notConfig
	}
	return format
}

// isPrivate reports whether a config file is kept out of git. What is committed is source code, whose
// values stand in tests and docs too. So are the files of dependencies and builds, though git ignores them.
func isPrivate(path string) bool {
	dir, name := safefile.RealPath(filepath.Dir(path)), filepath.Base(path)
	root := gitrepo.ProjectRoot(dir)
	rel, _ := filepath.Rel(root, filepath.Join(dir, name))
	for part := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(rel)), "/") {
		if plain.Listed(foreignDirs+" site-packages dist build .next locale locales i18n lang translations", part) {
			return false
		}
	}
	if walk.Ignored(root, filepath.ToSlash(rel)) {
		return true
	}
	// These are private by their names, also in a folder without git or before a rule ignores them.
	return configFormatOf(name) == configData && hasWord(name, "secret secrets credentials local database npmrc pypirc tfvars tfstate") &&
		!walk.TrackedBelow(dir).Holds(name)
}

// configSecrets returns those in the text of a config file, whether or not it is private.
func configSecrets(path, text string) []secret {
	name := filepath.Base(path)
	fields := parseConfig(text, configFormatOf(name))
	if words := strings.Fields(plain.Head(text, smallConfig)); len(words) == 1 && !slices.ContainsFunc(fields, func(a assignment) bool { return len(a.value) >= shortest }) {
		return assignment{name: strings.TrimSuffix(name, ".txt"), value: words[0]}.secrets() // as in master.key
	}
	// Other config files are full of harmless hashes and ids.
	suspect := hasWord(name, "secret secrets credentials")
	for i, field := range fields {
		fields[i].suspect = suspect
		fields[i].isOrdinaryText = (!suspect || configFormatOf(name) == configCode) && field.isSourceText()
	}
	return secretsAmong(fields)
}

// isSourceText reports whether a field has a secret's name, and for a value a version, an identifier or a message. Git also ignores
// compiled code, lock files and schemas, and to hide their token: "Authorization" would garble all source code.
func (a assignment) isSourceText() bool {
	words := wordsOf(a.value)
	if classifyName(a.name) != secretName || len(words) == 0 || looksRandom(a.value) {
		return false
	}
	isPassword := hasWord(a.name, "password passwd pass pwd pw passphrase mnemonic")
	major, _, dotted := strings.Cut(strings.TrimLeft(a.value, "^~<>="), ".")
	if dotted && len(major) <= 3 && strings.Trim(major, digits) == "" || a.value[0] == '[' && strings.HasSuffix(a.value, "]") {
		return !isPassword
	}
	if isUnusual(a.value) || strings.ContainsFunc(a.value, func(r rune) bool { return !isNameRune(r) && !strings.ContainsRune(" /#", r) }) {
		return false
	}
	if last := words[len(words)-1]; isSecretWord(last) || last == "credentials" {
		return true
	}
	// People make passwords of words, while tokens are generated.
	return !strings.ContainsAny(a.value, digits) && (!isPassword || slices.Contains(words, "password"))
}

// parseConfig returns each name with its value, at any depth. It goes by punctuation, so it reads all formats,
// also with templates, syntax errors or lines that are commented out.
func parseConfig(text string, format configFormat) (fields []assignment) {
	// label is the last value of "name" or "key", which names the "value" that follows. block is a name whose value is the next line.
	var label, block string
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if block != "" {
			fields, block = append(fields, assignment{name: block, value: line}), ""
		}
		for _, field := range fieldsOfLine(line, format) {
			switch {
			case plain.Listed("name key", field.name):
				label = field.value
			case plain.Listed("value string", field.name) && label != "":
				field.name, label = label, ""
			}
			if plain.Listed("| |- > >-", field.value) {
				block = field.name
			}
			if field.name != "key" || looksRandom(field.value) { // In XML, a key is mostly the name of a setting.
				fields = append(fields, field)
			}
		}
	}
	return fields
}

// fieldsOfLine reads name: value, name = value, 'name' => 'value', <name>value</name> and define('NAME', 'value').
func fieldsOfLine(rest string, format configFormat) (fields []assignment) {
	inBraces := false
	for {
		at := strings.IndexAny(rest, ":=>,")
		if at < 0 {
			return fields
		}
		before, separator, after := strings.TrimRight(rest[:at], " \t\"']"), rest[at], rest[at+1:]
		name := before[len(strings.TrimRightFunc(before, isNameRune)):]
		fromName := rest[len(before)-len(name):]
		inBraces = inBraces || strings.Contains(before, "{")
		if separator == '=' && strings.HasPrefix(after, `> `) {
			after = after[1:]
		}
		rest = strings.TrimLeft(after, " \t")
		lead := fromName[:len(fromName)-len(rest)]
		var values []string
		switch quoted, closed := cutString(rest); {
		case name == "", strings.HasSuffix(before, "</"+name), separator == ',' && (format != configCode || name != strings.ToUpper(name)):
		case closed:
			values, lead, rest = []string{quoted, unescape(quoted)}, lead+rest[:1], rest[len(quoted)+2:]
		case format == configCode, separator == ':' && rest == after, strings.HasPrefix(rest, "{"), strings.HasPrefix(rest, "["):
		default:
			value := bareValue(rest, separator, inBraces)
			values, rest = []string{strings.TrimRight(value, " \t\"'")}, rest[len(value):]
		}
		for _, value := range slices.Compact(values) {
			fields = append(fields, assignment{name: name, value: value, lead: lead})
		}
	}
}

// cutString returns what is between the quote that the text starts with and the next one that is not escaped.
func cutString(text string) (quoted string, closed bool) {
	if text == "" || text[0] != '"' && text[0] != '\'' {
		return "", false
	}
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && text[0] == '"', text[i] == '\'' && strings.HasPrefix(text[i+1:], "'"):
			i++
		case text[i] == text[0]:
			return text[1:i], true
		}
	}
	return "", false
}

// bareValue returns the value without quotes that the text starts with.
func bareValue(text string, separator byte, inBraces bool) string {
	ends := ""
	if separator == '>' {
		ends = "<"
	} else if inBraces {
		ends = ",}"
	}
	if end := strings.IndexAny(text, ends); end >= 0 {
		text = text[:end]
	}
	text, _, _ = strings.Cut(text, " #")
	return text
}
