package actors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"

	"github.com/zettcode/zettcode/internal/chans"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
)

// mostJobs bounds the background commands that run, and again those whose output is kept.
const mostJobs = 64

func spawnSandbox(above parent, hidden *secrets.Set, spill string) *ref[sandboxMessage] {
	// Ids outlive a restart, so that an old id never names a new job.
	lastID := new(int)
	return spawn(above, role[sandboxMessage]{name: "sandbox", restarts: true, start: func(s *self[sandboxMessage]) behaviour[sandboxMessage] {
		return &sandboxActor{self: s, secrets: hidden, spill: spill, runner: sandbox.NewRunner(), lastID: lastID}
	}})
}

func (s *services) jobs(ctx context.Context) ([]job, error) {
	return ask(ctx, s.sandbox, func(r reply[[]job]) sandboxMessage { return listJobs{r} })
}

type job struct {
	messages.Job
	// parent is that of the session, if it is a subagent.
	parent  string
	process *sandbox.Process
}

func newJob(process *sandbox.Process, of owner) job {
	return job{messages.Job{Session: of.session, Command: process.Script(), Started: process.Started()}, of.parent, process}
}

func findJob(jobs []job, id int) (*sandbox.Process, error) {
	if i := slices.IndexFunc(jobs, func(j job) bool { return j.ID == id }); i >= 0 {
		return jobs[i].process, nil
	}
	ids := mapEach(jobs, func(j job) string { return strconv.Itoa(j.ID) })
	return nil, fmt.Errorf("there is no job %d (the jobs are: %s). Jobs end when zettcode exits, so one from before a resume is gone: start it again", id, cmp.Or(plain.List(ids), "none"))
}

// running includes a server that the shell has left behind.
func (j job) running() bool {
	_, done := j.process.Status()
	return !done || !j.gone() && len(j.process.Ports()) > 0
}

func (j job) gone() bool { return chans.IsClosed(j.process.Gone()) }

//sumtype:decl
type sandboxMessage interface{ toSandbox() }

type (
	startProcess struct {
		command sandbox.Command
		owner   owner
		reply   reply[job]
	}
	processStarted struct {
		startProcess
		process *sandbox.Process
		err     error
	}
	detachProcess struct {
		process *sandbox.Process
		owner   owner
		reply   reply[int]
	}
	adoptProgram struct {
		program *exec.Cmd
		reply   reply[func()]
	}
	programAdopted struct {
		adoptProgram
		release func()
		err     error
	}
	listJobs struct{ reply reply[[]job] }
	// skipJobIDs keeps the ids that a resumed conversation knows from naming new jobs.
	skipJobIDs struct{ last int }
	// endCommands ends the confined commands of a session.
	endCommands struct{ session string }
)

func (startProcess) toSandbox()  {}
func (detachProcess) toSandbox() {}
func (adoptProgram) toSandbox()  {}
func (listJobs) toSandbox()      {}
func (skipJobIDs) toSandbox()    {}
func (endCommands) toSandbox()   {}

// sandboxActor owns every child process. Its crash kills them all, and it starts again.
type sandboxActor struct {
	*self[sandboxMessage]
	secrets *secrets.Set
	spill   string
	runner  *sandbox.Runner
	jobs    []job
	// foreground has the other confined commands, for as long as they may leave a server behind.
	foreground []job
	lastID     *int
}

func (a *sandboxActor) receive(message sandboxMessage) {
	switch m := message.(type) {
	case startProcess:
		a.start(m)
	case processStarted:
		if m.err != nil {
			m.reply.fail(m.err)
			return
		}
		started := newJob(m.process, m.owner)
		switch {
		case m.command.Background:
			started = a.add(started)
		case m.command.Jail != nil:
			a.foreground = append(slices.DeleteFunc(a.foreground, job.gone), started)
		}
		m.reply.ok(started)
	case detachProcess:
		m.reply.send(a.detach(m))
	case adoptProgram:
		a.work(func() sandboxMessage {
			release, err := a.runner.Adopt(m.program)
			return programAdopted{m, release, err}
		}, func(err error) sandboxMessage { return programAdopted{m, nil, err} })
	case programAdopted:
		m.reply.send(m.release, m.err)
	case listJobs:
		a.adoptServers()
		m.reply.ok(slices.Clone(a.jobs))
	case skipJobIDs:
		*a.lastID = max(*a.lastID, m.last)
	case endCommands:
		a.runner.EndSession(m.session)
	default:
		unknown(message)
	}
}

func (a *sandboxActor) add(j job) job {
	*a.lastID++
	j.ID = *a.lastID
	a.jobs = append(a.jobs, j)
	return j
}

// adoptServers makes a job of each command that has left a server behind, so that the user can see and stop it.
func (a *sandboxActor) adoptServers() {
	a.foreground = slices.DeleteFunc(a.foreground, func(j job) bool {
		_, done := j.process.Status()
		serves := done && j.running() && len(a.jobs) < 2*mostJobs
		if serves {
			a.add(j)
		}
		return serves || j.gone()
	})
}

// makeRoom forgets the oldest job that has ended, if there are too many.
func (a *sandboxActor) makeRoom() error {
	if len(a.jobs) < mostJobs {
		return nil
	}
	oldest := slices.IndexFunc(a.jobs, func(j job) bool { return !j.running() })
	if oldest < 0 {
		return errors.New("64 commands already run in the background. End one with shell_job first")
	}
	a.jobs = slices.Delete(a.jobs, oldest, oldest+1)
	return nil
}

func (a *sandboxActor) detach(m detachProcess) (id int, err error) {
	if err := a.makeRoom(); err != nil {
		return 0, err
	}
	a.foreground = slices.DeleteFunc(a.foreground, func(j job) bool { return j.process == m.process })
	a.goroutines.Go(m.process.Detach)
	return a.add(newJob(m.process, m.owner)).ID, nil
}

func (a *sandboxActor) start(m startProcess) {
	if m.command.Background {
		if err := a.makeRoom(); err != nil {
			m.reply.fail(err)
			return
		}
	}
	a.work(func() sandboxMessage {
		m.command.Env, m.command.Spill = append(sandbox.Environment(a.secrets.Withheld()), m.command.Env...), a.spill
		m.command.Secrets = a.secrets
		process, err := a.runner.Start(m.command)
		return processStarted{m, process, err}
	}, func(err error) sandboxMessage { return processStarted{m, nil, err} })
}

func (a *sandboxActor) stop(cause error) {
	a.goroutines.Go(func() { a.runner.Close(cause) })
}
