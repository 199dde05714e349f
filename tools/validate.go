package tools

import (
	"encoding/json"
	"errors"
	"strings"
)

// MaxName is the length of the longest name that every model API accepts for a tool.
const MaxName = 64

// IsNameRune reports whether a character may stand in a tool's name.
func IsNameRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
}

// CheckName returns an error unless a tool can have that name.
func CheckName(name string) error {
	if name == "" || len(name) > MaxName || strings.TrimFunc(name, IsNameRune) != "" || strings.ContainsAny(name[:1], "0123456789-") {
		return errors.New("needs a name of at most 64 letters, digits, _ and -, starting with a letter")
	}
	return nil
}

// Validate refuses a tool that would make every request fail. The error's text continues "The tool NAME".
func (t Tool) Validate() error {
	switch err := CheckName(t.Name); {
	case err != nil:
		return err
	case t.Schema == nil || t.Prepare == nil:
		return errors.New("is incomplete. Make it with tools.Func or tools.Define")
	case !json.Valid(t.Schema()):
		return errors.New("has a schema that is not JSON")
	}
	return nil
}
