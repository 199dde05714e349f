package schema

import (
	"errors"
	"strings"

	"github.com/zettcode/zettcode/tools"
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

// SameSlice reports whether two lists of tools are one, which is how a plugin says that nothing has changed.
func SameSlice(a, b []tools.Tool) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }
