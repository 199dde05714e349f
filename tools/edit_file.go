package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/textedit"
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

// insist ends the error of [RefuseArtifacts] for a tool with the argument verbatim.
const insist = ". If the file should really hold that, set verbatim"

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
			edited, outcome, err := doc.editable(env).Apply(text, textedit.Edit(e))
			if err != nil {
				return Result{}, args.failure(i, err)
			}
			if err := textedit.RefuseArtifacts(p.name, e.OldText, e.NewText); err != nil && !args.Verbatim {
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
