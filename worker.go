package zettcode

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/actors/remote"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/settings"
	"github.com/zettcode/zettcode/internal/store"
)

// WorkerCheck says whether a worker can be used.
type WorkerCheck struct {
	Worker string `json:"worker"`
	OK     bool   `json:"ok"`
	// Detail is its address and level, or why it cannot be used.
	Detail string `json:"detail"`
}

// CheckWorkers connects to each configured worker, in both directions. One that fails is a row, not an error.
func (c *Client) CheckWorkers(ctx context.Context) ([]WorkerCheck, error) {
	var checks []WorkerCheck
	c.workers.Check(ctx, func(worker string, ok bool, detail string) {
		checks = append(checks, WorkerCheck{worker, ok, detail})
	})
	return checks, c.check()
}

// WorkerOptions describe a worker.
type WorkerOptions struct {
	// Name is what parents call it, and Listen its address as HOST:PORT.
	Name, Listen string
	// Invite is the file that gets the entry for a parent's settings.
	Invite string
	// Permission is the most that a task may do. Unset, it is [Safe].
	Permission Permission
	// Network lets sandboxed commands use the network.
	Network bool
	// Log gets a line when the worker is ready, and when a task begins or ends. It may be nil.
	Log func(text string)
	// Logger is as for [WithLogger]. It may be nil.
	Logger *slog.Logger
}

// ServeWorker offers this machine for isolated tasks until ctx ends. It needs no settings and no model key.
// When ctx ends, it waits up to 20 s while the parents fetch what their tasks have changed.
// Its identity is made on first use, and kept under its name in ~/.zettcode/workers.
func ServeWorker(ctx context.Context, options WorkerOptions) error {
	level, err := config.ParsePermission(cmp.Or(options.Permission, Safe))
	if err = cmp.Or(err, config.CheckWorkerName(options.Name)); err != nil {
		return err
	}
	defaults := config.Default()
	defaults.Shell.Network = options.Network
	identities, err := config.ExpandPath(workersHome)
	invite, unexpanded := config.ExpandPath(options.Invite)
	if err = cmp.Or(err, unexpanded, defaults.Normalize()); err != nil {
		return err
	}
	if options.Log == nil {
		options.Log = func(string) {}
	}
	live := settings.New(defaults)
	workspace := func(dir string) actors.Options {
		task := workspaceOptions(&defaults, store.New(defaults.Store), live.Secrets)
		task.Dir, task.Sandbox.Private = dir, append(task.Sandbox.Private, invite)
		return task
	}
	worker, err := remote.StartWorker(logContext(ctx, options.Logger, live), remote.WorkerOptions{
		Name: options.Name, Listen: options.Listen, Level: level, Log: options.Log,
		Identity: filepath.Join(identities, options.Name+".json"), Patches: filepath.Join(identities, options.Name+".patches"),
		Cache: workspace("").Worktrees, Workspace: workspace,
	})
	if err != nil {
		return err
	}
	defer worker.Close()
	if err := writeInvitation(invite, worker.Invitation); err != nil {
		return fmt.Errorf("cannot write the invitation: %w", err)
	}
	options.Log(fmt.Sprintf("The worker %s listens on %s, at the level %s. Append %s to the settings of each parent, and keep it secret.",
		options.Name, worker.Invitation.Address, level, invite))
	<-ctx.Done()
	return nil
}

func writeInvitation(path string, entry config.Worker) error {
	const heading = "\n[[workers]]\n"
	fields, err := toml.Marshal(entry)
	if err != nil {
		return err
	}
	if old, err := os.ReadFile(path); err == nil {
		if len(old) > 0 && (!strings.HasPrefix(string(old), heading) || strings.Count(string(old), "\n[") > 1) {
			return fmt.Errorf("%s holds something else, which would be lost. Name another file", path)
		}
		// The mode of an existing file is kept.
		if err := os.Chmod(path, 0o600); err != nil {
			return err
		}
	}
	return safefile.Write(path, append([]byte(heading), fields...), 0o600)
}
