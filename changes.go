package zettcode

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/zettcode/zettcode/internal/git"
)

// Changes selects changes in the workspace's git repository. Its zero value selects the uncommitted ones, with the untracked files.
type Changes struct {
	// Branch adds the commits since the current branch left the main one.
	Branch bool
	// Base names another branch to have left. It implies Branch.
	Base string
	// Commit selects only what that commit changed.
	Commit string
}

// Diff returns changes below the workspace as a unified diff, with paths from there.
// It runs git, but no program that the repository's config or attributes name.
func (c *Client) Diff(ctx context.Context, changes Changes) (string, error) {
	found, err := c.gitDiff(ctx, changes)
	return found.Unified, err
}

func (c *Client) gitDiff(ctx context.Context, changes Changes) (git.Diff, error) {
	if err := c.check(); err != nil {
		return git.Diff{}, err
	}
	if changes.Commit != "" && (changes.Branch || changes.Base != "") {
		return git.Diff{}, &ConfigError{Message: "Select a commit or a branch, not both"}
	}
	repository, err := git.Open(ctx, c.archive.workspace)
	if err != nil {
		return git.Diff{}, err
	}
	found, err := repository.Diff(ctx, git.Changes(changes), filepath.Join(c.settings.Get().Store, "scratch"))
	if unknown, ok := errors.AsType[*git.UnknownError](err); ok {
		err = &ConfigError{Message: unknown.Error(), Err: err}
	}
	found.Unified, found.Message = c.redactDiff(found.Unified), c.settings.Secrets.Clean(found.Message)
	return found, err
}

// redactDiff first learns the secrets of the dotenv files that the diff names.
func (c *Client) redactDiff(unified string) string {
	c.settings.Secrets.Files().RefreshFor(c.archive.workspace, "", unified)
	return c.settings.Secrets.Redact(unified)
}
