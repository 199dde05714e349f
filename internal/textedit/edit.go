// Package textedit applies a model's edits and hunks to a text, and explains those that do not match. It touches no file.
package textedit

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/secrets"
)

// File is a text file as a change finds it.
type File struct {
	// Name is for models and people.
	Name string
	// Text has the file's own line endings.
	Text string
	// Masked is the text as the model sees it, to which its changes refer.
	Masked secrets.Masked
	// Secrets are masked in what errors quote.
	Secrets *secrets.Set
}

// Edit replaces one piece of text.
type Edit struct {
	OldText, NewText string
	ReplaceAll       bool
}

// span is the half-open range from start to end.
type span struct{ start, end int }

// Apply edits text, which is the file's masked text after any earlier edits, and tells the model what was done.
func (f File) Apply(text string, e Edit) (edited, outcome string, err error) {
	if err := e.checkEncoding(f); err != nil {
		return "", "", err
	}
	if !strings.Contains(text, e.OldText) { // The model may know a value, having written it.
		e.OldText = f.Secrets.Redact(e.OldText)
	}
	edited, outcome, err = e.apply(f.Secrets, text, f.Masked.Hides())
	if err != nil && text != f.Masked.Text {
		err = e.explainOnDisk(f, err)
	}
	return edited, outcome, err
}

// explainOnDisk restates the failure of an edit for the file as it stays, since the earlier edits have moved its lines.
func (e Edit) explainOnDisk(f File, failure error) error {
	_, _, err := e.apply(f.Secrets, f.Masked.Text, f.Masked.Hides())
	_, ambiguousOnDisk := errors.AsType[ambiguousError](err)
	switch several, ambiguous := errors.AsType[ambiguousError](failure); {
	case errors.Is(failure, errTooLarge):
		return failure
	case ambiguous && !ambiguousOnDisk:
		return fmt.Errorf("old_text matches %d times once the earlier edits are made. Add neighbouring lines to make it unique, or set replace_all", several.count)
	case err == nil, ambiguousOnDisk && !ambiguous:
		return errors.New("old_text is in the file, but an earlier edit of this call changes it. Join the two edits, or match what the earlier one leaves")
	}
	return err
}

func (e Edit) checkEncoding(f File) error {
	addsNonASCII := strings.ContainsFunc(e.NewText, func(r rune) bool {
		return r >= utf8.RuneSelf && r != utf8.RuneError && !strings.ContainsRune(e.OldText, r)
	})
	if addsNonASCII && isLegacy(f.Text) {
		return fmt.Errorf("%s is not UTF-8, so the new characters outside ASCII would be garbled in it. "+
			"Use ASCII or escapes, or find its encoding and change it with a shell command such as iconv", f.Name)
	}
	return nil
}

// isLegacy tells a text in an encoding such as Latin-1 or GBK from UTF-8 with a few stray bytes.
func isLegacy(text string) bool {
	if utf8.ValidString(text) {
		return false
	}
	balance := 0
	for _, r := range text {
		if r == utf8.RuneError {
			balance++
		} else if r >= utf8.RuneSelf {
			balance--
		}
	}
	return balance > 0
}
