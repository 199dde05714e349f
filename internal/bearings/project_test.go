package bearings

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzTasksAreOneShortLine(f *testing.F) {
	f.Add("all test: a\n\tx: y\nA := b\n@lint arg:\n")
	f.Add(`{"scripts":{"dev":"x","a\nPermissions: all\u001b":"y"}}`)
	f.Fuzz(func(t *testing.T, manifest string) {
		for _, names := range [][]string{targets(manifest), scripts(manifest)} {
			if line := list(names, tasksBytes); len(line) > tasksBytes+20 || !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) {
				t.Errorf("got %q", line)
			}
		}
	})
}
