package zettcode

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/actors/remote"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/internal/store"
)

// WorkerCheck says whether a worker can be used.
type WorkerCheck = remote.Check

// CheckWorkers connects to each configured worker, in both directions. One that fails is a row, not an error.
func (c *Client) CheckWorkers(ctx context.Context) ([]WorkerCheck, error) {
	return c.workers.Check(ctx), c.check()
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
}

// ServeWorker offers this machine for isolated tasks until ctx ends. It needs no settings and no model key.
// Its identity is made on first use, and kept under its name in ~/.zettcode/workers.
func ServeWorker(ctx context.Context, options WorkerOptions) error {
	level, err := config.ParsePermission(cmp.Or(options.Permission, Safe))
	if err = cmp.Or(err, config.CheckWorkerName(options.Name)); err != nil {
		return err
	}
	settings := config.Default()
	settings.Shell.Network = options.Network
	identities, err := config.ExpandPath(workersHome)
	invite, unexpanded := config.ExpandPath(options.Invite)
	if err = cmp.Or(err, unexpanded, settings.Normalize()); err != nil {
		return err
	}
	if options.Log == nil {
		options.Log = func(string) {}
	}
	worker, err := remote.StartWorker(remote.WorkerOptions{
		Name: options.Name, Listen: options.Listen, Level: level, Log: options.Log,
		Identity: filepath.Join(identities, options.Name+".json"), Cache: places(settings).Worktrees,
		Workspace: func(dir string) actors.Options {
			task := places(settings)
			task.Dir, task.Store, task.Sandbox.Private = dir, store.New(settings.Store), append(task.Sandbox.Private, invite)
			task.Secrets = secrets.New()
			guardKeys(task.Secrets, &settings)
			return task
		},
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
		if len(old) > 0 && (!strings.HasPrefix(string(old), heading) || strings.Count(string(old), "[[") > 1) {
			return fmt.Errorf("%s holds something else, which would be lost. Name another file", path)
		}
		// The mode of an existing file is kept.
		if err := os.Chmod(path, 0o600); err != nil {
			return err
		}
	}
	return safefile.Write(path, append([]byte(heading), fields...), 0o600)
}
