package secrets

import (
	"cmp"
	"slices"
	"strings"
)

// longestAuthority bounds the user, password and host of a URL.
const longestAuthority = 1024

// authorityOf returns the user, password and host that rest starts with, which is what follows "://".
func authorityOf(rest string) string {
	rest = rest[:min(len(rest), longestAuthority)]
	for i := range len(rest) {
		switch c := rest[i]; {
		case c <= ' ', c >= 0x7F, c == '/', c == '?', c == '"', c == '\'', c == '`', c == '<', c == '>', c == '\\', c == '[', c == ']', c == ',':
			return rest[:i]
		}
	}
	return rest
}

// passwordsIn finds the passwords of URLs by their place, so they need not be known, and can be short.
func passwordsIn(text string) (found []match) {
	for from := 0; ; {
		at := strings.Index(text[from:], "://")
		if at < 0 {
			return found
		}
		from += at + len("://")
		authority := authorityOf(text[from:])
		end := strings.LastIndexByte(authority, '@')
		if end < 0 || strings.HasPrefix(authority[end:], "@sha256:") { // An image's tag is no password.
			continue
		}
		user, password, _ := strings.Cut(authority[:end], ":")
		switch {
		case isURLPassword(user, password):
			found = append(found, match{start: from + len(user) + 1, end: from + end, marker: passwordMarker(user)})
		case looksRandom(user) && !isReference(user): // a token in the user's place
			found = append(found, match{start: from, end: from + len(user), marker: markerFor("URL token", 1)})
		}
	}
}

// passwordMarker names the user, unless that may be a secret too.
func passwordMarker(user string) string {
	if user == "" || len(user) >= shortest {
		return markerFor("URL password", 1)
	}
	return markerFor("URL password of "+user, 1)
}

func isURLPassword(user, password string) bool {
	const shortestPassword = 6
	isFormat := strings.HasPrefix(password, "%(") || strings.HasPrefix(password, "%[") || strings.HasPrefix(password, "$") && !strings.ContainsAny(password, digits)
	return len(password) >= shortestPassword && password != user && !isFormat && !strings.ContainsAny(password, "{}()") &&
		!isPlaceholder(password) && !startsWithPort(password)
}

// startsWithPort reports whether what follows a colon is a port and more, as in db:1433;user=me@server.
func startsWithPort(text string) bool {
	rest := strings.TrimLeft(text, digits)
	return rest != "" && len(rest) < len(text) && len(text)-len(rest) <= len("65535") && strings.ContainsAny(rest[:1], ";|/?,")
}

// unescapedPassword returns the password of a text that is one URL, even if it has characters that would end a URL in other text.
func unescapedPassword(address string) string {
	_, rest, _ := strings.Cut(address, "://")
	credentials, _, hasHost := strings.Cut(rest, "@")
	user, password, _ := strings.Cut(credentials, ":")
	if !hasHost || password == user || strings.ContainsAny(user, "/?;[ ") || strings.ContainsAny(password, "{} ") || startsWithPort(password) {
		return ""
	}
	return password
}

// withPasswords adds the passwords in the text's URLs to the matches of known values.
func withPasswords(known []match, text string) []match {
	passwords := passwordsIn(text)
	if len(passwords) == 0 {
		return known
	}
	all := slices.Concat(known, passwords)
	slices.SortStableFunc(all, func(a, b match) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	kept, covered := all[:0], 0
	for _, m := range all {
		if m.end > covered {
			kept, covered = append(kept, m), m.end
		}
	}
	return kept
}

// unfinishedURL returns where the text ends in what may yet become a URL with a password, or else its length.
func unfinishedURL(text string) int {
	from := max(len(text)-longestAuthority-len("://"), 0)
	if at := strings.LastIndex(text[from:], "://"); at >= 0 {
		if rest := text[from+at+len("://"):]; authorityOf(rest) == rest {
			return from + at
		}
	}
	return len(strings.TrimSuffix(strings.TrimSuffix(text, ":/"), ":"))
}
