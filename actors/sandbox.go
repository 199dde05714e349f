package actors

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
)

// mostJobs bounds the background commands that run, and again those whose output is kept.
const mostJobs = 64

// shell is the handle of the sandbox actor.
type shell struct{ ref *ref[sandboxMessage] }

func spawnSandbox(above parent, options *Options) *shell {
	// Ids outlive a restart, so that an old id never names a new job.
	lastID := new(int)
	return &shell{spawn(above, role[sandboxMessage]{name: "sandbox", restarts: true, start: func(s *self[sandboxMessage]) behaviour[sandboxMessage] {
		return &processes{self: s, options: options, runner: sandbox.NewRunner(), lastID: lastID}
	}})}
}

// siteShell runs commands in one directory, confined or not. It implements tools.Shell.
type siteShell struct {
	*shell
	dir  string
	jail *sandbox.Jail
	// started is told of each process.
	started func(*sandbox.Process)
}

func (s siteShell) Start(ctx context.Context, command string, background bool) (*sandbox.Process, int, error) {
	if ctx.Err() != nil {
		return nil, 0, context.Cause(ctx)
	}
	// The caller must get the process even after a cancel, since it is the one to end it.
	started, err := ask(context.WithoutCancel(ctx), s.ref, func(r reply[job]) sandboxMessage {
		return startProcess{sandbox.Command{Script: command, Dir: s.dir, Jail: s.jail}, background, r}
	})
	if err == nil {
		s.started(started.process)
	}
	return started.process, started.ID, err
}

func (s *shell) Job(ctx context.Context, id int) (*sandbox.Process, error) {
	jobs, err := s.jobs(ctx)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(jobs))
	for i, job := range jobs {
		if job.ID == id {
			return job.process, nil
		}
		ids[i] = strconv.Itoa(job.ID)
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("there is no job %d: no command has been started in the background since zettcode started", id)
	}
	return nil, fmt.Errorf("there is no job %d. The jobs are: %s", id, plain.List(ids))
}

func (s *shell) jobs(ctx context.Context) ([]job, error) {
	return ask(ctx, s.ref, func(r reply[[]job]) sandboxMessage { return listJobs{r} })
}

type job struct {
	messages.Job
	process *sandbox.Process
}

func (j job) running() bool {
	select {
	case <-j.process.Done():
		return false
	default:
		return true
	}
}

//sumtype:decl
type sandboxMessage interface{ toSandbox() }

type (
	startProcess struct {
		command    sandbox.Command
		background bool
		reply      reply[job]
	}
	processStarted struct {
		startProcess
		process *sandbox.Process
		err     error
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
)

func (startProcess) toSandbox() {}
func (adoptProgram) toSandbox() {}
func (listJobs) toSandbox()     {}

// processes is the sandbox actor. It owns every child process. Its crash kills them all, and it starts again.
type processes struct {
	*self[sandboxMessage]
	options *Options
	runner  *sandbox.Runner
	jobs    []job
	lastID  *int
}

func (p *processes) receive(message sandboxMessage) {
	switch m := message.(type) {
	case startProcess:
		p.start(m)
	case processStarted:
		started := job{messages.Job{Command: m.command.Script, Started: time.Now()}, m.process}
		if m.err == nil && m.background {
			*p.lastID++
			started.ID = *p.lastID
			p.jobs = append(p.jobs, started)
		}
		m.reply.send(started, m.err)
	case adoptProgram:
		var release func()
		p.work(func() (err error) {
			release, err = p.runner.Adopt(m.program)
			return err
		}, func(err error) sandboxMessage { return programAdopted{m, release, err} })
	case programAdopted:
		m.reply.send(m.release, m.err)
	case listJobs:
		m.reply.ok(slices.Clone(p.jobs))
	default:
		panic(fmt.Sprintf("unknown message %T", message))
	}
}

func (p *processes) start(m startProcess) {
	if m.background && len(p.jobs) >= mostJobs {
		oldest := slices.IndexFunc(p.jobs, func(j job) bool { return !j.running() })
		if oldest < 0 {
			m.reply.fail(errors.New("64 commands already run in the background. End one with shell_job first"))
			return
		}
		p.jobs = slices.Delete(p.jobs, oldest, oldest+1)
	}
	var process *sandbox.Process
	p.work(func() (err error) {
		m.command.Env, m.command.Spill = sandbox.Environment(p.options.Secrets.Withheld()), p.options.Spill
		process, err = p.runner.Start(m.command)
		return err
	}, func(err error) sandboxMessage { return processStarted{m, process, err} })
}

func (p *processes) stop(cause error) {
	p.workers.Go(func() { p.runner.Close(cause) })
}
