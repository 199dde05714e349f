package zettcode

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/checkpoint"
	"github.com/zettcode/zettcode/internal/export"
	"github.com/zettcode/zettcode/internal/git"
	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/prompthistory"
	"github.com/zettcode/zettcode/internal/settings"
	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/messages"
)

// Archive is the stored sessions, for a program that needs no model. Its
// methods take any unique prefix of an id, and those that read also work on a session that is open elsewhere.
type Archive struct {
	store         *store.Store
	workspace     string
	checkpointDir string
	settings      *settings.Live
	// worktrees are those of the workspace's repository.
	worktrees func() git.Worktrees
}

// SessionFilter selects sessions. Its zero value selects all of the workspace.
type SessionFilter struct {
	// All includes other workspaces.
	All bool
	// Worktrees includes those of [WithWorktree] in the same repository.
	Worktrees bool
	// Query is words that the title, or one message of the user or the model, must all hold.
	Query string
	Limit int
	// Interactive leaves out the sessions of [WithHeadless].
	Interactive bool
}

// ExportFormat is a kind of file that a session can be written as.
type ExportFormat = export.Format

// The export formats.
const (
	// HTML is one page that needs no network.
	HTML     = export.HTML
	Markdown = export.Markdown
)

// OpenArchive opens the store that the settings name, as seen from their workspace.
func OpenArchive(c config.Config) (*Archive, error) {
	c = c.Clone()
	err := c.Normalize()
	if err == nil {
		c.Workspace, err = findWorkspace(c.Workspace)
	}
	if err != nil {
		return nil, err
	}
	return newArchive(settings.New(c)), nil
}

func newArchive(live *settings.Live) *Archive {
	c := &live.Get().Config
	return &Archive{store.New(c.Store), c.Workspace, checkpointDir(c), live, sync.OnceValue(func() git.Worktrees {
		all, _ := git.WorktreesOf(c.Workspace) // Without a home, no session lies in one.
		return all
	})}
}

// Close closes the store. It can be repeated.
func (a *Archive) Close() error { return a.store.Close() }

// Check reads the whole store, and reports damage or that it cannot be written.
func (a *Archive) Check(ctx context.Context) error { return a.store.Check(ctx) }

func (a *Archive) scope(all bool) string {
	if all {
		return ""
	}
	return a.workspace
}

// Sessions lists or searches sessions, the latest first.
func (a *Archive) Sessions(ctx context.Context, filter SessionFilter) ([]messages.SessionInfo, error) {
	selected := store.Filter{Workspace: a.scope(filter.All), Query: filter.Query, Interactive: filter.Interactive, Limit: filter.Limit}
	if filter.Worktrees {
		selected.AlsoBelow = string(a.worktrees()) + string(filepath.Separator)
	}
	return a.store.List(ctx, selected)
}

// UsageLedger returns what the workspace has spent, or all workspaces, by session, model and day.
func (a *Archive) UsageLedger(ctx context.Context, all bool) (messages.Ledger, error) {
	return a.store.Ledger(ctx, store.UsageFilter{Workspace: a.scope(all)})
}

// SessionLedger is [Archive.UsageLedger] for one session.
func (a *Archive) SessionLedger(ctx context.Context, id string) (messages.Ledger, error) {
	info, err := a.store.Find(ctx, id)
	if err != nil {
		return messages.Ledger{}, err
	}
	return a.store.Ledger(ctx, store.UsageFilter{Session: info.ID})
}

// Export writes a conversation, without its asides.
func (a *Archive) Export(ctx context.Context, id string, w io.Writer, format ExportFormat) error {
	info, history, err := a.load(ctx, id)
	if err != nil {
		return err
	}
	spent, err := a.store.Usage(ctx, info.ID)
	if err != nil {
		return err
	}
	return a.export(w, format, info, history, spent)
}

func (a *Archive) export(w io.Writer, format ExportFormat, info messages.SessionInfo, history []*messages.Message, spent messages.Usage) error {
	// A value may have been stored before it was known to be a secret.
	hidden := a.settings.Secrets
	hidden.Files().Rediscover(info.Workspace)
	hidden.Files().Refresh(info.Workspace)
	info.Title = hidden.Redact(info.Title)
	history = slices.Clone(history)
	for i, message := range history {
		history[i] = hidden.RedactMessage(message)
	}
	info.Opening = "" // The stored one may end in half a secret, or be a side question.
	if first := slices.IndexFunc(history, func(m *messages.Message) bool { return m.IsRequest() && !m.Aside }); first >= 0 {
		info.Opening = plain.Line(history[first].Said(), 120)
	}
	return export.Write(w, format, info, history, spent)
}

// Fork stores a copy of a session under a new id.
func (a *Archive) Fork(ctx context.Context, id string) (messages.SessionInfo, error) {
	info, history, err := a.load(ctx, id)
	if err != nil {
		return info, err
	}
	return a.copy(ctx, info, history)
}

// Rename gives a session a title.
func (a *Archive) Rename(ctx context.Context, id, title string) error {
	a.settings.Secrets.Files().Refresh(a.workspace)
	title, err := checkTitle(a.settings.Secrets.Redact(title))
	if err != nil {
		return err
	}
	return a.locked(ctx, id, func(info messages.SessionInfo) error {
		info.Title = title
		return a.store.Save(ctx, store.Change{Session: info})
	})
}

// Delete removes a session's content from all files of the store. What it spent stays in the ledger.
func (a *Archive) Delete(ctx context.Context, id string) error {
	return a.locked(ctx, id, func(info messages.SessionInfo) error {
		// The session goes last, so that a delete that fails can be repeated.
		if err := a.deleteFiles(ctx, info); err != nil {
			return err
		}
		return a.store.Delete(ctx, info.ID)
	})
}

// deleteFiles removes what the store holds of a session outside its database.
func (a *Archive) deleteFiles(ctx context.Context, info messages.SessionInfo) error {
	typed, err := a.store.Typed(ctx, info.ID)
	if err != nil {
		return err
	}
	subagents, err := a.store.List(ctx, store.Filter{Parent: info.ID})
	if err != nil {
		return err
	}
	c := &a.settings.Get().Config
	for _, subagent := range subagents {
		if err := os.Remove(filepath.Join(patchDir(c), subagent.ID+".patch")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	checkpoints := a.checkpoints(info)
	defer checkpoints.Close()
	return errors.Join(prompthistory.Forget(prompthistory.Path(c.Store), info.ID, append(typed, info.Title)), logging.ForgetReasons(crashDir(c)), checkpoints.Forget(info.ID))
}

// findTopLevel finds a session to open or change. That of a subagent is part of its parent's.
func (a *Archive) findTopLevel(ctx context.Context, id string) (messages.SessionInfo, error) {
	info, err := a.store.Find(ctx, id)
	if err == nil && info.Parent != "" {
		err = fmt.Errorf("%w: %s is a subagent of the session %s, and can only be exported or forked", ErrSessionNotFound, info.ID, info.Parent)
	}
	return info, err
}

func (a *Archive) locked(ctx context.Context, id string, change func(messages.SessionInfo) error) error {
	info, err := a.findTopLevel(ctx, id)
	if err != nil {
		return err
	}
	lock, err := a.store.Lock(info.ID)
	if err != nil {
		return err
	}
	defer lock.Release()
	// Its last writer may have gone on between the first look and the lock.
	if info, err = a.store.Find(ctx, info.ID); err != nil {
		return err
	}
	return change(info)
}

func (a *Archive) load(ctx context.Context, id string) (messages.SessionInfo, []*messages.Message, error) {
	info, err := a.store.Find(ctx, id)
	if err != nil {
		return info, nil, err
	}
	history, err := a.store.Messages(ctx, info.ID, 1, info.LastSeq+1)
	return info, history, err
}

func (a *Archive) copy(ctx context.Context, original messages.SessionInfo, history []*messages.Message) (messages.SessionInfo, error) {
	fork, fresh := original, store.NewSession(original.Workspace)
	// Created stays, since the system prompt names it and the provider's cache should serve both.
	fork.ID, fork.Updated = fresh.ID, fresh.Updated
	fork.Title = strings.TrimSuffix(plain.Line(original.Name(), 80), " (fork)") + " (fork)"
	fork.Parent, fork.Headless = "", false
	checkpoints := a.checkpoints(original)
	defer checkpoints.Close()
	if err := checkpoints.Copy(original.ID, fork.ID); err != nil {
		return fork, err
	}
	return fork, a.store.Save(ctx, store.Change{Session: fork, Messages: history})
}

func (a *Archive) checkpoints(session messages.SessionInfo) *checkpoint.Manager {
	return checkpoint.New(checkpoint.Options{Workspace: session.Workspace, Dir: a.checkpointDir})
}

func checkTitle(title string) (string, error) {
	title = plain.Line(strings.ToValidUTF8(title, ""), 200)
	if title == "" {
		return "", errors.New("the title is empty")
	}
	return title, nil
}
