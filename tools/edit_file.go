package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

type editFileArgs struct {
	Path  string `json:"path"`
	Edits []edit `json:"edits" jsonschema:"minItems=1"`
	// Verbatim has no description, since the error that calls for it explains it.
	Verbatim bool `json:"verbatim,omitempty"`
}

type edit struct {
	OldText    string `json:"old_text"`
	NewText    string `json:"new_text"`
	ReplaceAll bool   `json:"replace_all,omitempty"`
}

// EditFile returns the tool that replaces pieces of a file, all of them or none.
func EditFile() Tool {
	const description = "Replace text in a file. Copy each old_text exactly from the file, without line numbers: " +
		"a few lines, enough to match only once, unless you set replace_all. " +
		"Put all changes to one file in one call. They apply in order, and if one fails, none is written."
	return Define("edit_file", description, Writes, func(workspace string, args editFileArgs) (Call, error) {
		for i, e := range args.Edits {
			if e.OldText == "" {
				return Call{}, args.failure(i, errors.New("old_text is empty. To insert, put a neighbouring line in both old_text and new_text. To create a file, use write_file"))
			}
		}
		action := messages.Action{Doing: "Editing", Done: "Edited"}
		if len(args.Edits) > 1 {
			action.Detail = "(" + plain.Count(len(args.Edits), "edit") + ")"
		}
		return changeCall(workspace, args.Path, action, args.run)
	}).With(Traits{Kind: messages.ToolEdit, Portable: true})
}

func (args editFileArgs) run(ctx context.Context, env *Env, p toolPath) (Result, error) {
	return change(env, p, func(doc *document) (Result, error) {
		if doc.missing != nil {
			return Result{}, doc.missing
		}
		text, report := doc.masked.Text, []string{"Edited " + p.name + "."}
		for i, e := range args.Edits {
			if err := ctx.Err(); err != nil {
				return Result{}, err
			}
			if err := e.checkEncoding(doc); err != nil {
				return Result{}, args.failure(i, err)
			}
			if !strings.Contains(text, e.OldText) { // The model may know a value, having written it.
				e.OldText = env.Secrets.Redact(e.OldText)
			}
			edited, outcome, err := e.apply(env, text, doc.masked.Hides())
			if err != nil {
				if text != doc.masked.Text {
					err = e.explainOnDisk(env, doc, err)
				}
				return Result{}, args.failure(i, err)
			}
			if err := refuseArtifacts(p.name, e.OldText, e.NewText); err != nil && !args.Verbatim {
				return Result{}, args.failure(i, fmt.Errorf("new_text %w%s", err, insist))
			}
			text, report = edited, append(report, args.label(i)+outcome)
		}
		if text == doc.masked.Text {
			return Result{}, errors.New("nothing was written: the edits leave the file as it is. Make new_text differ from old_text")
		}
		known, _ := env.Seen.knows(doc.stamp)
		return doc.save(ctx, env, text, strings.Join(report, "\n"), known)
	})
}

// explainOnDisk restates the failure of an edit for the file as it stays, since the earlier edits have moved its lines.
func (e edit) explainOnDisk(env *Env, doc *document, failure error) error {
	_, _, err := e.apply(env, doc.masked.Text, doc.masked.Hides())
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

func (e edit) checkEncoding(doc *document) error {
	addsNonASCII := strings.ContainsFunc(e.NewText, func(r rune) bool {
		return r >= utf8.RuneSelf && r != utf8.RuneError && !strings.ContainsRune(e.OldText, r)
	})
	if addsNonASCII && isLegacy(doc.text) {
		return fmt.Errorf("%s is not UTF-8, so the new characters outside ASCII would be garbled in it. "+
			"Use ASCII or escapes, or find its encoding and change it with a shell command such as iconv", doc.name)
	}
	return nil
}

func (args editFileArgs) label(i int) string {
	if len(args.Edits) == 1 {
		return ""
	}
	return fmt.Sprintf("edits[%d]: ", i)
}

func (args editFileArgs) failure(i int, err error) error {
	if len(args.Edits) == 1 {
		return fmt.Errorf("nothing was written: %w", err)
	}
	return fmt.Errorf("nothing was written, so send all the edits again. %s%w", args.label(i), err)
}
