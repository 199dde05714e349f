package actors

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/checkpoint"
	"github.com/zettcode/zettcode/internal/deletion"
	"github.com/zettcode/zettcode/internal/permission"
	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
	"github.com/zettcode/zettcode/tools"
)

// ExecEnv is where tool calls run: the workspace, a worktree, or a worktree on another machine.
type ExecEnv interface {
	Location() Location
	// Decide gathers the facts about a call where it would run, and returns its verdict.
	Decide(ctx context.Context, call Call, authority permission.Authority) (permission.Verdict, error)
	// Execute runs a call that is allowed or approved.
	Execute(ctx context.Context, call Call, verdict permission.Verdict, env *tools.Env) tools.Result
}

// Location says where an [ExecEnv] is.
type Location struct {
	Dir, OS string
	// Worker is empty for this machine.
	Worker string
}

// localEnv is a directory on this machine.
type localEnv struct {
	*services
	permission.Inspector
	// started is told of each process.
	started func(*sandbox.Process)
	made    time.Time
}

func (s *services) newLocalEnv(dir string) *localEnv {
	confinement := s.options.Sandbox
	confinement.Workspace = dir
	policy := sandbox.NewPolicy(confinement)
	jail := sync.OnceValue(func() *sandbox.Jail { return sandbox.Probe(policy) })
	inspector := permission.Inspector{Dir: dir, Workspace: s.options.Dir, Origin: s.options.Origin, Policy: policy, Finder: new(rules.Finder), Jail: jail, IsStore: s.isStore}
	return &localEnv{s, inspector, func(*sandbox.Process) {}, time.Now()}
}

func (e *localEnv) Location() Location { return Location{Dir: e.Dir, OS: runtime.GOOS} }

func (e *localEnv) Decide(ctx context.Context, call Call, authority permission.Authority) (permission.Verdict, error) {
	in := permission.Input{Tool: call.Tool.Name, Access: call.Access, Authority: authority, Ceiling: e.options.Ceiling}
	if id := call.Access.Job; id != 0 {
		process, err := callShell{env: e, owner: call.owner}.Job(ctx, id)
		if err != nil {
			return permission.Verdict{}, err
		}
		in.Facts.JobLimits = process.Limits()
	}
	in = e.Inspect(in)
	var backup []string
	if in.MayDestroy() {
		backup, in.Facts.Irreplaceable = e.assessLoss(ctx, in)
	}
	// A workspace without a snapshot, such as a huge one, still gets its copies.
	if call.checkpointFailure != "" && len(backup) > 0 && call.checkpointFailure != e.checkpoints.Uncovered(ctx) {
		in.Facts.Irreplaceable = append(in.Facts.Irreplaceable, e.namesOfFiles(backup)...)
	}
	if e == e.home && in.ReliesOnUndo() {
		in.Facts.NoUndo = cmp.Or(call.checkpointFailure, e.checkpoints.Uncovered(ctx))
	}
	verdict := permission.Decide(in)
	verdict.Backup = backup
	return verdict, nil
}

// namesOfFiles leaves out directories, and the workspace's own path.
func (e *localEnv) namesOfFiles(paths []string) []string {
	workspace := safefile.RealPath(e.Dir) + string(filepath.Separator)
	return mapEach(slices.DeleteFunc(slices.Clone(paths), safefile.IsDir), func(path string) string { return strings.TrimPrefix(path, workspace) })
}

// assessLoss returns the files to copy before a call, and what the call may destroy for good even so.
func (e *localEnv) assessLoss(ctx context.Context, in permission.Input) (backup, lost []string) {
	script := bash.Guess(in.Access.Command)
	deleted, atRisk := deletion.Targets(ctx, e.Dir, script.Commands), deletion.AtRisk(ctx, e.Dir, script)
	backup, lost = e.backup(slices.Concat(atRisk, deleted), in.Rules.Directories)
	// A checkout of a task's own needs no undo, and plan mode changes nothing in the workspace.
	if e != e.home || in.Ceiling != "" || in.Rights.Plan {
		return backup, lost
	}
	uncovered, tooMuch := e.checkpoints.Backup(ctx, without(atRisk, deleted))
	// A rule that spells a deletion out allows it in any script.
	allowed := deletion.Targets(ctx, e.Dir, slices.DeleteFunc(script.Commands, func(command bash.Command) bool {
		_, exactly := in.Rules.Allow.AllowsCommand(command)
		return !exactly
	}))
	return append(backup, uncovered...), slices.Concat(e.checkpoints.Irreplaceable(ctx, without(deleted, allowed)), tooMuch, e.checkpoints.TooLarge(ctx, in.Access.Writes), lost)
}

// without changes paths in place. The others are sorted.
func without(paths, others []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		_, found := slices.BinarySearch(others, path)
		return found
	})
}

// backup returns the files outside the workspace to copy before some paths are destroyed, and what would be lost even so.
func (e *localEnv) backup(destroyed, added []string) (files, lost []string) {
	files, tooMuch := checkpoint.Outside{
		Workspace: safefile.RealPath(e.Dir), Temporary: e.Policy.TemporaryDirs(), Added: mapEach(added, safefile.RealPath),
		Since: e.home.made, IsCredential: e.Policy.IsCredential,
	}.Backup(destroyed)
	switch {
	case tooMuch != "":
		return nil, []string{tooMuch}
	case e != e.home: // which has no checkpoints
		return nil, files
	}
	return files, nil
}

func (e *localEnv) Execute(ctx context.Context, call Call, verdict permission.Verdict, env *tools.Env) tools.Result {
	shell := callShell{env: e, owner: call.owner, declared: call.Access.Command != "" || call.Access.Undeclared}
	if verdict.Confined {
		shell.confined = sandbox.Command{Jail: e.Jail(), Limits: verdict.Limits, Session: call.owner.network(), Connect: call.Connect}
	}
	if e.mayChangeProtected(call.Access, verdict) {
		defer e.Policy.Approve()()
	}
	env.Workspace, env.Shell, env.Spill, env.Hidden = e.Dir, shell, e.options.Spill, e.Hidden(verdict.Authority, call.Access.Reads...)
	env.Ports = shell.ports
	return call.prepared.Execute(ctx, env)
}

// mayChangeProtected reports whether a call was allowed what confined commands are not. The sandbox must not undo that.
func (e *localEnv) mayChangeProtected(access messages.Access, verdict permission.Verdict) bool {
	return access.Undeclared || access.Command != "" && !verdict.Confined ||
		slices.ContainsFunc(access.Writes, func(path string) bool { return e.Policy.CheckWrite(path) != "" })
}

// owner is the session that a call belongs to, and its parent if it is a subagent.
type owner struct{ session, parent string }

// network names the private network that a session shares with its subagents.
func (o owner) network() string { return cmp.Or(o.parent, o.session) }

// callShell is the [tools.Shell] of one call.
type callShell struct {
	env   *localEnv
	owner owner
	// confined has the fields of a command that concern the sandbox.
	confined sandbox.Command
	// declared means that the call's verdict covers a command.
	declared bool
}

func (s callShell) Start(ctx context.Context, command string, mode tools.Mode) (*sandbox.Process, int, error) {
	switch {
	case !s.declared:
		return nil, 0, errors.New("the tool started a command that its call does not declare, so it did not run. The tool must set Call.Command")
	case ctx.Err() != nil:
		return nil, 0, context.Cause(ctx)
	}
	request := s.confined
	request.Script, request.Dir, request.Background, request.Terminal = command, s.env.Dir, mode != tools.Foreground, mode == tools.Terminal
	// The caller must get the process even after a cancel, since it is the one to end it.
	started, err := ask(context.WithoutCancel(ctx), s.env.sandbox, func(r reply[job]) sandboxMessage {
		return startProcess{request, s.owner, r}
	})
	if err == nil {
		s.env.started(started.process)
	}
	return started.process, started.ID, err
}

func (s callShell) Detach(ctx context.Context, process *sandbox.Process) (int, error) {
	return ask(ctx, s.env.sandbox, func(r reply[int]) sandboxMessage { return detachProcess{process, s.owner, r} })
}

func (s callShell) Job(ctx context.Context, id int) (*sandbox.Process, error) {
	jobs, err := s.env.jobs(ctx)
	if err != nil {
		return nil, err
	}
	return findJob(slices.DeleteFunc(jobs, func(j job) bool { return j.Session != s.owner.session && j.parent != s.owner.session }), id)
}

func (s callShell) ports(ctx context.Context) (ports []messages.Port) {
	jobs, _ := s.env.jobs(ctx) // a sandbox that has crashed has no servers
	for _, j := range jobs {
		if (owner{j.Session, j.parent}).network() == s.owner.network() && j.running() {
			ports = append(ports, j.process.ScanPorts()...)
		}
	}
	return ports
}
