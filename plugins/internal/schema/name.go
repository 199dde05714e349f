package schema

import (
	"errors"
	"strings"
)

// MaxName is the length of the longest name of a tool.
const MaxName = 64

// NameRune reports whether a character may stand in a tool's name.
func NameRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
}

// CheckName returns an error unless a tool can have that name.
func CheckName(name string) error {
	if name == "" || len(name) > MaxName || strings.TrimFunc(name, NameRune) != "" || strings.ContainsAny(name[:1], "0123456789-") {
		return errors.New("a name has at most 64 letters, digits, _ and -, and starts with a letter")
	}
	return nil
}
