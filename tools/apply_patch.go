package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/alias"
	"github.com/zettcode/zettcode/internal/patch"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/textedit"
	"github.com/zettcode/zettcode/messages"
)

const maxPatchFiles = 500

type applyPatchArgs struct {
	Input string `json:"input"`
}

// filePatch is one file's part of a patch. Unless it moves the file, to is the same as from.
type filePatch struct {
	patch.File
	from, to toolPath
}

// ApplyPatch returns the tool that adds, deletes, updates and moves files, all of them or none.
// It is unlisted: the models that are trained on it get it in place of the other tools that change files.
func ApplyPatch() Tool {
	const description = "Add, edit, move and delete files with one patch. If a part fails, nothing is written.\n" +
		"*** Begin Patch\n*** Update File: path\n*** Move to: optional new path\n@@ optional earlier line, such as the function's first\n" +
		" context, enough to match only once\n-old\n+new\n*** Add File: path\n+line\n*** Delete File: path\n*** End Patch"
	tool := Define("apply_patch", description, Writes, func(workspace string, args applyPatchArgs) (Call, error) {
		files, err := args.files(workspace)
		if err != nil {
			return Call{}, err
		}
		call := Call{Action: patchAction(files), Run: func(ctx context.Context, env *Env) (Result, error) { return applyPatch(ctx, env, files) }}
		for _, file := range files {
			file.declare(&call)
		}
		call.Path, call.Writes = call.Writes[0], call.Writes[1:]
		return withPreview(call), nil
	}).With(Traits{Kind: messages.ToolEdit, Portable: true, Unlisted: true, Replaceable: true})
	tool.Grammar = patch.Grammar
	return tool
}

func (args applyPatchArgs) files(workspace string) ([]filePatch, error) {
	if strings.HasPrefix(args.Input, "{") { // A model may write JSON even for a free-form tool.
		_ = json.Unmarshal([]byte(args.Input), &args)
	}
	parsed, err := patch.Parse(args.Input)
	if err != nil {
		return nil, err
	}
	if len(parsed) > maxPatchFiles {
		return nil, fmt.Errorf("the patch has %d files: send at most %d in one", len(parsed), maxPatchFiles)
	}
	files := make([]filePatch, len(parsed))
	for i, file := range parsed {
		from, err := locate(workspace, file.Path)
		to := from
		if err == nil && file.MoveTo != "" {
			to, err = locate(workspace, file.MoveTo)
			if to.lookalike { // The move may be meant to mend the name.
				to = named(workspace, filepath.Join(filepath.Dir(to.path), filepath.Base(file.MoveTo)))
			}
		}
		if err != nil {
			return nil, err
		}
		if strings.HasSuffix(file.Path, "/") || strings.HasSuffix(file.MoveTo, "/") {
			return nil, fmt.Errorf("%s/ names a directory: give a file in it", to.name)
		}
		files[i] = filePatch{file, from, to}
	}
	return files, nil
}

func (f filePatch) moves() bool { return f.from.path != f.to.path }

// declare adds the file to what a call touches.
func (f filePatch) declare(call *Call) {
	as := func(tool string, file toolPath, args any) {
		if !slices.Contains(call.Writes, file.path) {
			call.Writes = append(call.Writes, file.path)
		}
		call.parts = append(call.parts, Part{messages.FileCall{Tool: tool, Path: file.path}, alias.Arguments(args)})
	}
	if f.Op == patch.Update && (len(f.Hunks) > 0 || !f.moves()) { // A move is no way round a rule against edits.
		edits := make([]edit, len(f.Hunks))
		for i, hunk := range f.Hunks {
			edits[i] = edit(textedit.FromHunk(hunk))
		}
		as("edit_file", f.from, editFileArgs{Path: f.from.name, Edits: edits})
	}
	if f.Op == patch.Delete || f.moves() {
		as("delete_file", f.from, pathArgs{f.from.name})
	}
	if f.Op == patch.Add || f.moves() {
		as("write_file", f.to, writeFileArgs{Path: f.to.name, Content: string(f.Content)})
	}
	if f.moves() {
		call.Reads = append(call.Reads, f.from.path)
	}
}

func patchAction(files []filePatch) messages.Action {
	first := files[0]
	action := messages.Action{Doing: "Editing", Done: "Edited", Subject: first.to.name}
	others := map[toolPath]bool{}
	for _, file := range files {
		others[file.to] = true
	}
	delete(others, first.to)
	switch {
	case len(others) > 0:
		action.Detail = "and " + plain.Count(len(others), "more file")
	case first.moves():
		action.Doing, action.Done, action.Detail = "Moving to", "Moved to", "from "+first.from.name
	case len(files) > 1:
	case first.Op == patch.Add:
		action.Doing, action.Done = "Writing", "Wrote"
	case first.Op == patch.Delete:
		action.Doing, action.Done = "Deleting", "Deleted"
	}
	return action
}
