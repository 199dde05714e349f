package actors

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
	"github.com/zettcode/zettcode/tools"
)

// ExecEnv is where tool calls run: the workspace, a worktree, or a worktree on another machine.
type ExecEnv interface {
	Place() Place
	// Judge says what a call needs in order to run with these rights.
	Judge(ctx context.Context, call Call, rights messages.Rights) (Verdict, error)
	// Execute runs a call whose verdict has been met.
	Execute(ctx context.Context, call Call, verdict Verdict, env *tools.Env) tools.Result
}

// Place says where a site is.
type Place struct {
	Dir, OS string
	// Worker is empty for this machine.
	Worker string
}

// Verdict is a refusal, a need for approval, or neither.
type Verdict struct {
	// Refusal tells the model why the call must not run.
	Refusal  string
	Approval *messages.Approval
	// Rights are those that the call was judged with.
	Rights messages.Rights
	// Confined means that its commands run in the sandbox.
	Confined bool
}

const (
	refusedByLevel = "Commands are switched off here (permission: deny). Go on with the file tools, and tell the user what they should run."
	refusedByPlan  = "Plan mode is on, so nothing may be changed, and only commands that plainly just read can run. Finish the plan and present it; the user will accept it or not."
)

// localEnv is a directory on this machine.
type localEnv struct {
	*shared
	dir    string
	policy *sandbox.Policy
	jail   func() *sandbox.Jail
	// started is told of each process.
	started func(*sandbox.Process)
}

func (s *shared) newLocalEnv(dir string) *localEnv {
	confinement := s.options.Sandbox
	confinement.Workspace = dir
	policy := sandbox.NewPolicy(confinement)
	return &localEnv{s, dir, policy, sync.OnceValue(func() *sandbox.Jail { return sandbox.Probe(policy) }), func(*sandbox.Process) {}}
}

func (s *localEnv) Place() Place { return Place{Dir: s.dir, OS: runtime.GOOS} }

func (s *localEnv) Judge(_ context.Context, call Call, rights messages.Rights) (Verdict, error) {
	verdict := Verdict{Rights: rights}
	switch _, missing := os.Stat(s.dir); {
	case missing != nil && (call.Path != "" || call.Effect == tools.Runs):
		verdict.Refusal = fmt.Sprintf("The workspace %s is gone: it was deleted, moved or unmounted. Stop, and tell the user.", s.dir)
	case rights.Plan && (call.Effect == tools.Writes || call.Effect == tools.Acts):
		verdict.Refusal = refusedByPlan
	case call.Effect == tools.Runs:
		s.judgeCommand(call, &verdict)
	case call.Path != "":
		s.judgeFile(call, &verdict)
	}
	return verdict, nil
}

func (s *localEnv) judgeCommand(call Call, verdict *Verdict) {
	ask := func(reason string, repeatable bool) {
		verdict.Approval = &messages.Approval{CallID: call.ID, Tool: call.Name, Command: call.Command, Reason: reason, Repeatable: repeatable}
	}
	switch level := verdict.Rights.Level; {
	case level == messages.PermissionDeny:
		verdict.Refusal = refusedByLevel
	case verdict.Rights.Plan && !sandbox.ReadOnly(call.Command, s.policy):
		verdict.Refusal = refusedByPlan
	case level == messages.PermissionFull:
	case level != messages.PermissionSafe:
		ask("It runs with your rights, outside any sandbox.", true)
	case call.Unconfined:
		ask("The model asks to run it outside the sandbox, with your rights.", false)
	case s.jail().Confines():
		verdict.Confined = true
	case !sandbox.ReadOnly(call.Command, s.policy):
		ask("There is no sandbox here, so it runs with your rights.", true)
	}
}

func (s *localEnv) judgeFile(call Call, verdict *Verdict) {
	reason := ""
	switch {
	case s.isStore(realPath(call.Path)):
		verdict.Refusal = "That is zettcode's live session store, which a file tool would damage."
	case verdict.Rights.Level == messages.PermissionFull:
	case call.Effect != tools.Writes:
		reason = s.policy.CheckRead(call.Path)
	default:
		// A link can be replaced or deleted as well as followed.
		if reason = s.policy.CheckWrite(call.Path); reason == "" && isLink(call.Path) {
			reason = s.policy.CheckWrite(filepath.Dir(call.Path))
		}
	}
	switch {
	case reason == "":
	case verdict.Rights.Level == messages.PermissionDeny:
		verdict.Refusal = reason + " At the permission level deny, that is refused."
	default:
		verdict.Approval = &messages.Approval{CallID: call.ID, Tool: call.Name, Path: call.Path, Reason: reason}
	}
}

func (s *shared) isStore(realPath string) bool { return strings.HasPrefix(realPath, s.storeFile()) }

// realPath resolves links. Where it cannot, the tool will fail on the path too.
func realPath(path string) string {
	if real, err := safefile.Resolve(path); err == nil {
		return real
	}
	return path
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&os.ModeSymlink != 0
}

func (s *localEnv) Execute(ctx context.Context, call Call, verdict Verdict, env *tools.Env) tools.Result {
	commands := siteShell{shell: s.shell, dir: s.dir, started: s.started}
	if verdict.Confined {
		commands.jail = s.jail()
	}
	env.Workspace, env.Shell, env.Spill, env.Hidden = s.dir, commands, s.options.Spill, s.policy.IsCredential
	if verdict.Rights.Level == messages.PermissionFull {
		env.Hidden = s.isStore
	}
	return call.Execute(ctx, env)
}
