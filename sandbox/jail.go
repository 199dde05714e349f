package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/plain"
)

// backend is one way to enforce a policy.
type backend struct {
	name string
	// prepare returns a function that starts a command confined, or why it cannot.
	prepare func(*Policy) (confiner, error)
	// refuses says why it cannot enforce a view. It is nil if it can enforce any.
	refuses func(*resolvedPolicy, view) error
}

// confiner starts a command that sees the machine as a view says.
type confiner func(*exec.Cmd, view) error

// Jail confines commands to a policy. It is safe for concurrent use.
type Jail struct {
	policy       *Policy
	backend, why string
	confine      confiner
	refuses      func(*resolvedPolicy, view) error
}

// Probe returns the best back end that can enforce the policy here. It tries each on an empty command.
func Probe(policy *Policy) *Jail { return probe(policy, backends...) }

func probe(policy *Policy, candidates ...backend) *Jail {
	var reasons []string
	for _, candidate := range candidates {
		jail := &Jail{policy: policy, backend: candidate.name, refuses: candidate.refuses, why: "Commands run under " + candidate.name + "."}
		var err error
		jail.confine, err = candidate.prepare(policy)
		if err == nil {
			err = jail.try()
		}
		if err != nil {
			reasons = append(reasons, candidate.name+" "+err.Error())
			continue
		}
		if len(reasons) > 0 {
			jail.why = fmt.Sprintf("Commands run under %s, since %s.", candidate.name, strings.Join(reasons, " and "))
		}
		return jail
	}
	why := cmp.Or(strings.Join(reasons, " and "), "this system has none that zettcode can use")
	return &Jail{policy: policy, backend: "none", why: "There is no sandbox, since " + why + ", so only commands that provably change nothing run without asking."}
}

func (j *Jail) try() error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", ":")
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = "/", []string{}, &stderr, time.Second
	err := j.start(cmd, Limits{})
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		return fmt.Errorf("does not work here (%s)", cmp.Or(plain.Line(stderr.String(), 200), err.Error()))
	}
	return nil
}

// Backend returns "bubblewrap", "landlock", "seatbelt" or "none".
func (j *Jail) Backend() string { return j.backend }

// Why says in one sentence which back end is in use, and why no better one is.
func (j *Jail) Why() string { return j.why }

// Confines reports whether there is a back end. Without one, no command starts in the jail.
func (j *Jail) Confines() bool { return j.confine != nil }

// Refuses says in a sentence why this back end cannot enforce the limits, or nothing if it can.
func (j *Jail) Refuses(limits Limits) (reason string) {
	switch {
	case !j.Confines():
		return "There is no sandbox here."
	case j.refuses == nil || !limits.ReadOnlyWorkspace && len(limits.Writable)+len(limits.ReadOnly)+len(limits.Hidden) == 0:
		return ""
	}
	if err := j.refuses(j.policy.resolved(), j.policy.resolved().view(limits)); err != nil {
		return fmt.Sprintf("The sandbox, %s, has %v.", j.backend, err)
	}
	return ""
}

// start starts cmd, confined unless j is nil.
func (j *Jail) start(cmd *exec.Cmd, limits Limits) error {
	if j == nil {
		return cmd.Start()
	}
	if !j.Confines() {
		return errors.New("the command did not run, because there is no sandbox to run it in")
	}
	if caches := j.policy.resolved().caches; caches != "" {
		_ = os.MkdirAll(caches, 0o700) // only builds need it, and they will say so
	}
	cmd.Env = j.policy.buildEnvironment(cmd.Env)
	if limits.ReadOnlyWorkspace {
		cmd.Env = j.policy.resolved().buildElsewhere(cmd.Env)
	}
	return j.confine(cmd, j.policy.resolved().view(limits))
}

// removeRedirection deletes a .git/commondir that a confined command made, and reports whether there was one.
func (j *Jail) removeRedirection() bool {
	return j != nil && j.policy.resolved().repository.removeRedirection()
}

// wrap makes cmd the last arguments of another program.
func wrap(cmd *exec.Cmd, program string, args []string) {
	args = append(append([]string{program}, args...), cmd.Path)
	cmd.Path, cmd.Args = program, append(args, cmd.Args[1:]...)
}
