package secrets

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Replacer gets each secret in a setting, and returns what takes its place.
// Its methods know where settings hold secrets. They return copies.
type Replacer func(secret string) string

// Mask is the [Replacer] for settings that are printed or logged.
func Mask(secret string) string {
	if secret == "" {
		return ""
	}
	return Marker
}

// Collect returns the secrets that visit passes to its [Replacer], in each spelling that text may quote.
func Collect(visit func(Replacer)) (found []string) {
	visit(func(secret string) string {
		_, afterScheme, _ := strings.Cut(secret, " ")
		inPath, _ := url.PathUnescape(secret)
		inQuery, _ := url.QueryUnescape(secret)
		found = append(found, secret, afterScheme, inPath, inQuery)
		return secret
	})
	return slices.Compact(slices.DeleteFunc(found, func(secret string) bool { return secret == "" }))
}

// Value replaces the value of a header, a variable or a setting if its name or its looks give it away.
func (r Replacer) Value(name, value string) string {
	switch {
	case IsSecretName(name) && name != "prompt_cache_key":
		return r(value)
	case strings.Contains(value, "://"):
		return r.URL(value)
	case looksRandom(value):
		return r(value)
	}
	return value
}

// IsSecretName reports whether a header or a setting of this name is likely to hold a secret.
func IsSecretName(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"key", "token", "secret", "pass", "auth", "cookie", "credential"}, func(word string) bool { return strings.Contains(name, word) })
}

// URL replaces the password and the secret query values. It does not parse, since an invalid address may hold them too.
func (r Replacer) URL(address string) string {
	address, query, hasQuery := strings.Cut(address, "?")
	scheme, rest, _ := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if end := strings.LastIndex(authority, "@"); end >= 0 {
		// A user without a password is a token.
		start := strings.Index(rest[:end], ":") + 1
		address = scheme + "://" + rest[:start] + r(rest[start:end]) + rest[end:]
	}
	if !hasQuery {
		return address
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if name, value, ok := strings.Cut(pair, "="); ok {
			pairs[i] = name + "=" + r.Value(name, value)
		}
	}
	return address + "?" + strings.Join(pairs, "&")
}

// Map is [Replacer.Value] for headers or variables.
func (r Replacer) Map(values map[string]string) map[string]string {
	values = maps.Clone(values)
	for name, value := range values {
		values[name] = r.Value(name, value)
	}
	return values
}

// Table is [Replacer.Value] for the strings of a TOML table, at any depth.
func (r Replacer) Table(table map[string]any) map[string]any {
	table = maps.Clone(table)
	for name, value := range table {
		table[name] = r.nested(name, value)
	}
	return table
}

func (r Replacer) nested(name string, value any) any {
	switch value := value.(type) {
	case string:
		return r.Value(name, value)
	case map[string]string:
		return r.Map(value)
	case map[string]any:
		return r.Table(value)
	case []string:
		return nestedList(r, name, value)
	case []map[string]any:
		return nestedList(r, name, value)
	case []any:
		return nestedList(r, name, value)
	}
	return value
}

func nestedList[T any](r Replacer, name string, list []T) []any {
	items := make([]any, len(list))
	for i, item := range list {
		items[i] = r.nested(name, item)
	}
	return items
}
