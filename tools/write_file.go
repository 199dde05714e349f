package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/textedit"
	"github.com/zettcode/zettcode/messages"
)

type writeFileArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	// Verbatim is as for edit_file.
	Verbatim bool `json:"verbatim,omitempty"`
}

// WriteFile returns the tool that creates a file, or replaces one that the session has seen.
func WriteFile() Tool {
	const description = "Create a file, with any missing directories, or replace one that you have read in full. To change part of a file, use edit_file."
	return Define("write_file", description, Writes, func(workspace string, args writeFileArgs) (Call, error) {
		if strings.HasSuffix(args.Path, "/") {
			return Call{}, fmt.Errorf("%s names a directory: give a file in it, and the directory is made too", args.Path)
		}
		return changeCall(workspace, args.Path, messages.Action{Doing: "Writing", Done: "Wrote"}, args.run)
	}).With(Traits{Kind: messages.ToolEdit, Portable: true})
}

func (args writeFileArgs) run(ctx context.Context, env *Env, p toolPath) (Result, error) {
	return change(env, p, func(doc *document) (Result, error) {
		text, note := doc.keepFormat(args.Content)
		if doc.missing == nil && (text == doc.text || text == doc.masked.Text) {
			return Result{
				Text:    p.name + " already has this content." + note,
				Display: messages.Display{Summary: "unchanged", Quiet: true},
				Seen:    env.Seen.record(doc.stamp),
			}, nil
		}
		if known, unseen := env.Seen.knows(doc.stamp); !known && doc.text != "" {
			return Result{}, unseenError(p.name, unseen)
		}
		if err := textedit.RefuseArtifacts(p.name, doc.masked.Text, text); err != nil && !args.Verbatim {
			return Result{}, fmt.Errorf("nothing was written: content %w%s", err, insist)
		}
		verb := "Replaced"
		if doc.missing != nil {
			verb = "Created"
		}
		report := fmt.Sprintf("%s %s (%s).%s", verb, p.name, plain.Count(plain.CountLines(text), "line"), note)
		return doc.save(ctx, env, text, report, true)
	})
}

func unseenError(name string, unseen int) error {
	if unseen > 1 {
		return fmt.Errorf("nothing was written: you have read only part of %s. Read on from start_line=%d, or use edit_file. "+
			"To discard its content unread, use delete_file first", name, unseen)
	}
	return fmt.Errorf("nothing was written: %s exists, and you have not read it or it has changed since. "+
		"Read all of it with read_file first, or use edit_file", name)
}

// keepFormat gives new content what read_file does not show of the old: its CRLF line endings, and one byte order mark at most.
func (d *document) keepFormat(content string) (text, note string) {
	if d.stored.Mark != "" {
		content = strings.TrimPrefix(content, "\uFEFF")
	}
	mostlyCRLF := 2*strings.Count(d.text, "\r\n") > strings.Count(d.text, "\n")
	if mostlyCRLF && strings.Contains(content, "\n") && !strings.Contains(content, "\r\n") {
		return strings.ReplaceAll(content, "\n", "\r\n"), " Its CRLF line endings were kept."
	}
	return content, ""
}
