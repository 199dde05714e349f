package zettcode

import (
	"os"
	"path/filepath"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/sandbox"
)

// workersHome holds the identities of the workers on this machine.
const workersHome = config.Home + "/workers"

// places says where a client keeps what, and what of it commands must not see. Nothing is made until it is needed.
func places(settings config.Config) actors.Options {
	home, _ := os.UserHomeDir()
	spill := actors.NewSpill()
	cache := spill
	if dir, err := os.UserCacheDir(); err == nil {
		cache = filepath.Join(dir, "zettcode")
	}
	patches := filepath.Join(settings.Store, "patches")
	private := []string{settings.Store, settings.HarnessDir}
	usual, _ := config.ExpandPath(config.Home + "/config.toml")
	identities, _ := config.ExpandPath(workersHome)
	named, _ := config.Locate("")
	for _, file := range []string{settings.Path, usual, named, identities, settings.MCP.Config} {
		if file != "" {
			private = append(private, file)
		}
	}
	return actors.Options{
		Dir: settings.Workspace, Spill: spill, Patches: patches,
		Checkpoints: filepath.Join(settings.Store, "checkpoints"), Worktrees: filepath.Join(cache, "worktrees"),
		Sandbox: sandbox.Options{
			Home: home, Network: settings.Shell.Network, Private: private, Readable: []string{patches}, Caches: filepath.Join(cache, "sandbox"),
		},
	}
}
