// Package settings is the one source of a client's settings and secrets as they are now.
package settings

import (
	"os"
	"sync"
	"sync/atomic"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/credentials"
	"github.com/zettcode/zettcode/internal/models"
	"github.com/zettcode/zettcode/internal/project"
	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/messages"
)

// Snapshot is the settings at one moment. It is shared, and must not be changed.
type Snapshot struct {
	config.Config
	// Active is the index in Models of the model that a new session starts with.
	Active int

	// fromFile are those of Permissions that the settings file has, and saved the rules of the workspace. Rules has all of them, parsed.
	fromFile []messages.Rule
	saved    config.Permissions
	rules    rules.Set
	// Project has the settings files around the workspace, the nearest last.
	Project []project.File
	// fileCheck is the check of the settings file, which gives way to a project's.
	fileCheck string
	// CheckGiven means that an option has named the check, even if it is the same as the file's.
	CheckGiven bool
}

// Defaults returns what a new session starts with.
func (s *Snapshot) Defaults() messages.Settings {
	return messages.Settings{Model: models.Info(s.Models[s.Active], true), Effort: s.ReasoningEffort, Permission: s.ShellApproval, Check: s.check()}
}

// Model returns the entry that is shown under a name or, failing that, has it as its id.
func (s *Snapshot) Model(name string) (config.Model, error) {
	index, err := s.FindModel(name)
	if err != nil {
		return config.Model{}, err
	}
	return s.Models[index], nil
}

// Live is safe for concurrent use.
type Live struct {
	// Secrets has every key that the settings have ever held or named, and the secrets of the environment and of dotenv files.
	Secrets *secrets.Set

	updating sync.Mutex
	current  atomic.Pointer[Snapshot]
}

// New takes settings that have been checked.
func New(initial config.Config) *Live {
	l := &Live{Secrets: secrets.New()}
	credentials.Open(l.Secrets) // Its tokens are secrets whether or not they are used.
	l.store(&Snapshot{Config: initial})
	l.Secrets.AddEnvironment(os.Environ())
	if initial.Origin != "" {
		l.Secrets.Files().Discover(initial.Origin) // A worktree lacks them, and a command may read them there.
	}
	return l
}

// Get returns the settings as they are now.
func (l *Live) Get() *Snapshot { return l.current.Load() }

// Update changes a copy of the settings, which takes their place unless there is an error.
func (l *Live) Update(change func(*Snapshot) error) error {
	l.updating.Lock()
	defer l.updating.Unlock()
	next := *l.Get()
	next.Config = next.Clone()
	if err := change(&next); err != nil {
		return err
	}
	l.store(&next)
	return nil
}

// store guards the keys first, so that nobody can use a key that is not guarded yet.
func (l *Live) store(next *Snapshot) {
	l.Secrets.Add(next.Secrets()...)
	l.Secrets.Withhold(next.KeyVariables()...)
	next.rules = next.parseRules()
	l.current.Store(next)
}
