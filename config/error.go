package config

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// ErrNoModel is the cause of the [Error] for settings without any model.
var ErrNoModel = errors.New("no model is configured")

// Error is a setting that cannot be used.
type Error struct {
	// File and Line say where the setting is, if it is in a file.
	File string
	Line int
	// Key is the setting's path, such as "ui.theme" or "models.0.temperature".
	Key string
	// Message names the cause, and the choices or the fix.
	Message string
	// Err is the underlying error, if any.
	Err error
}

func (e *Error) Error() string {
	var b strings.Builder
	switch {
	case e.Line > 0:
		fmt.Fprintf(&b, "%s:%d: ", e.File, e.Line)
	case e.File != "":
		b.WriteString(e.File + ": ")
	}
	if e.Key != "" {
		b.WriteString(describeKey(e.Key) + ": ")
	}
	return b.String() + e.Message
}

func (e *Error) Unwrap() error { return e.Err }

func invalid(key, format string, arguments ...any) *Error {
	return &Error{Key: key, Message: fmt.Sprintf(format, arguments...)}
}

// describeKey writes "models.0.token" as "token of model 1", since people count entries from one.
func describeKey(key string) string {
	match := regexp.MustCompile(`^(model|worker)s\.(\d+)(?:\.(.+))?$`).FindStringSubmatch(key)
	if match == nil {
		// The message quotes the rule, so its index says nothing more.
		return regexp.MustCompile(`^(permissions\.\w+)\.\d+$`).ReplaceAllString(key, "$1")
	}
	index, _ := strconv.Atoi(match[2])
	return strings.TrimPrefix(fmt.Sprintf("%s of %s %d", match[3], match[1], index+1), " of ")
}
