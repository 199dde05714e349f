//go:build real

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/internal/testkit/proctest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// cluster is a parent in a network namespace of its own, with a cable to the namespace of each worker.
type cluster struct {
	user
	invitations string
}

// inNamespaces runs the test again, as the parent, in new network, mount and process namespaces that hold nothing else.
func inNamespaces(t *testing.T) *cluster {
	const marker = "ZETTCODE_TEST_CLUSTER"
	if path := os.Getenv(marker); path != "" {
		program = func() string { return path }
		c := &cluster{user: user{t, t.TempDir(), t.TempDir()}}
		c.sh("ip link set lo up; mount -t tmpfs none /run; git init -q; echo text > f")
		return c
	}
	t.Parallel()
	again := exec.Command("unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=3m")
	again.Env = append(os.Environ(), marker+"="+program())
	if printed, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, printed)
	}
	return nil
}

func (c *cluster) sh(script string) {
	c.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = c.work
	if printed, err := command.CombinedOutput(); err != nil {
		c.Fatalf("%s: %v\n%s", script, err, printed)
	}
}

type machine struct {
	user
	*process
}

func (c *cluster) addWorker(n int, level string) machine {
	c.sh(fmt.Sprintf(`ip netns add w%[1]d; ip link add cable%[1]d type veth peer name eth0 netns w%[1]d
		ip addr add 10.77.%[1]d.1/24 dev cable%[1]d; ip link set cable%[1]d up
		ip -n w%[1]d addr add 10.77.%[1]d.2/24 dev eth0; ip -n w%[1]d link set eth0 up; ip -n w%[1]d link set lo up`, n))
	u, name := user{c.T, c.TempDir(), c.TempDir()}, fmt.Sprint("w", n)
	p := u.command("worker", "--listen", "0.0.0.0:7700", "--name", name, "--invite", "invite.toml", "--permission="+level)
	p.Path, _ = exec.LookPath("ip")
	p.Args, p.Env = append([]string{"ip", "netns", "exec", name}, p.Args...), append(p.Env, "WORKER="+name)
	c.check(p.Start())
	c.Cleanup(func() { _ = p.Process.Kill(); _ = p.Wait() })
	c.eventually("the invitation", func() bool { return u.read("invite.toml") != "" })
	c.invitations += u.read("invite.toml")
	return machine{u, p}
}

// delegate starts a run that gives each command to a subagent on a worker, and answers with their reports.
func (c *cluster) delegate(worker string, commands ...string) *process {
	server := c.serve(modeltest.Chat, func(request providers.Request) (reply scripted.Reply) {
		first := request.Messages[0].Text()
		for _, message := range request.Messages {
			if message.Role == messages.RoleTool {
				reply.Text += message.Text() + "\n"
			}
		}
		switch {
		case reply.Text != "":
		case first != "go":
			return scripted.Call("run_shell", fmt.Sprintf(`{"command":%q}`, first))
		default:
			for _, command := range commands {
				reply = reply.And("task", fmt.Sprintf(`{"description":"d","prompt":%q,"worker":%q}`, command, worker))
			}
		}
		return reply
	})
	c.configure("harness.subagent_concurrency = 12\n" + server.ConfigTOML(modeltest.Chat) + c.invitations)
	p := c.command("run", "--permission", "full", "go")
	c.check(p.Start())
	return p
}

// endless starts a task that never ends on the worker w1, and returns the run and the pid of its command.
func (c *cluster) endless() (*process, string) {
	p := c.delegate("w1", fmt.Sprintf("echo $$ >> %s/pid; exec sleep 600", c.work))
	c.eventually("the command", func() bool { return strings.HasSuffix(c.read("pid"), "\n") })
	return p, c.read("pid")
}

func (c *cluster) cleanedUp(m machine, pid string) {
	c.eventually("the worker's clean-up", func() bool {
		left, _ := exec.Command("find", filepath.Join(m.home, ".cache"), "-name", "f").Output()
		return len(left) == 0 && !proctest.Alive(pid)
	})
}

func (c *cluster) lostInTime(p *process, lose func()) {
	start := time.Now()
	lose()
	// The promise is ten seconds.
	p.expect(0, "the worker w1 was lost")
	if time.Since(start) > 10*time.Second || strings.Count(c.read("pid"), "\n") != 1 {
		c.Errorf("after %v, with the commands %q", time.Since(start), c.read("pid"))
	}
}

func TestRealThreeWorkersShareTwelveTasks(t *testing.T) {
	if c := inNamespaces(t); c != nil {
		var commands []string
		for i := range 12 {
			commands = append(commands, fmt.Sprintf("sleep 1; echo $WORKER $(cat f) > out%d", i))
		}
		for n := range 3 {
			c.addWorker(n+1, "")
		}
		c.delegate("any", commands...).expect(0, "are applied")
		all := ""
		for i := range 12 {
			all += c.read(fmt.Sprint("out", i))
		}
		for n := range 3 {
			if strings.Count(all, fmt.Sprintf("w%d text\n", n+1)) != 4 {
				t.Errorf("the tasks ran on:\n%s", all)
			}
		}
		c.command("doctor").expect(0, "✓ worker w3", "at most safe")
	}
}

func TestRealKilledWorker(t *testing.T) {
	if c := inNamespaces(t); c != nil {
		m := c.addWorker(1, "full")
		p, pid := c.endless()
		c.lostInTime(p, func() { c.check(m.Process.Kill()) })
		c.eventually("the command's end", func() bool { return !proctest.Alive(pid) })
		c.command("doctor").expect(1, "✗ worker w1", "cannot be reached")
	}
}

func TestRealCutConnection(t *testing.T) {
	if c := inNamespaces(t); c != nil {
		c.addWorker(1, "full")
		p := c.delegate("w1", fmt.Sprintf("echo once >> out; echo x > %[1]s/began; until [ -e %[1]s/cut ]; do sleep 0.1; done", c.work))
		c.eventually("the command", func() bool { return c.read("began") != "" })
		// The outage is longer than it takes both sides to drop their connections.
		c.sh("ip link set cable1 down; touch cut; sleep 25; ip link set cable1 up")
		p.expect(0, "are applied", "does not answer")
		if out := c.read("out"); out != "once\n" {
			t.Errorf("the task wrote %q", out)
		}
	}
}

func TestRealKilledParent(t *testing.T) {
	if c := inNamespaces(t); c != nil {
		m := c.addWorker(1, "full")
		p, pid := c.endless()
		c.check(p.Process.Kill())
		p.expect(-1)
		c.cleanedUp(m, pid)
	}
}

func TestRealWorkerThatCannotDialBack(t *testing.T) {
	if c := inNamespaces(t); c != nil {
		c.addWorker(1, "full")
		c.invitations += "parent_address = '10.77.1.9:7701'\n"
		c.delegate("w1", "true").expect(0, "cannot reach this machine at 10.77.1.9:7701", "parent_address")
	}
}
