package tools

import (
	"context"
	"fmt"
	"os"

	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/messages"
)

type pathArgs struct {
	Path string `json:"path"`
}

// DeleteFile returns the tool that removes one file. Of a symlink it removes the symlink, not the target.
func DeleteFile() Tool {
	return Define("delete_file", "Delete one file.", Writes, func(workspace string, args pathArgs) (Call, error) {
		return changeCall(workspace, args.Path, messages.Action{Doing: "Deleting", Done: "Deleted"}, deleteFile)
	}).With(Traits{Kind: messages.ToolDelete, Portable: true})
}

func deleteFile(ctx context.Context, env *Env, p toolPath) (Result, error) {
	if env.dryRun {
		return previewDeletion(ctx, env, p)
	}
	// A symlink whose target is missing has no file to lock, and can still be deleted.
	if resolved, err := safefile.Resolve(p.path); err == nil {
		defer safefile.Lock(resolved)()
	}
	info, err := os.Lstat(p.path)
	switch {
	case err != nil:
		return Result{}, p.explain(err)
	case info.IsDir():
		return Result{}, fmt.Errorf("%s %w: delete its files one by one, or use a shell command", p.name, errDirectory)
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	}
	if err := os.Remove(p.path); err != nil {
		return Result{}, fmt.Errorf("could not delete %w", p.explain(err))
	}
	return Result{Text: "Deleted " + p.name + ".", Display: messages.Display{Quiet: true}}, nil
}

// previewDeletion shows the text that would go. Of a symlink, no text would.
func previewDeletion(ctx context.Context, env *Env, p toolPath) (Result, error) {
	if info, err := os.Lstat(p.path); err != nil || !info.Mode().IsRegular() {
		return Result{}, err
	}
	return change(env, p, func(doc *document) (Result, error) { return doc.save(ctx, env, "", "", false) })
}
