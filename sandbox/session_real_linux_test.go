//go:build real

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/messages"
)

// serve starts a web server as a job, and returns it with its port.
func (c jailFixture) serve(address string) (*Process, messages.Port) {
	c.t.Helper()
	c.command.Script, c.command.Background = "echo $$ > pid; "+roleVariable+`=web exec "$SELF" tcp '`+address+"'", true
	server := start(c.t, c.runner, c.command)
	eventually(c.t, "the port is offered", func() bool { return len(server.Ports()) == 1 })
	return server, server.Ports()[0]
}

func fetch(port int) string {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(fmt.Sprintf("http://127.0.0.1:%d", port))
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}

// offered reports whether this process listens on a port, without connecting to whatever may have it now.
func offered(port int) bool {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err == nil {
		_ = listener.Close()
	}
	return err != nil
}

func TestRealSessionSharesItsServers(t *testing.T) {
	jail := newJailFixture(t, bubblewrap, newMachine(t).options())
	taken := listen(t, "tcp", "127.0.0.1:0")
	for _, address := range []string{"127.0.0.1:0", "0.0.0.0:0", "[::1]:0", taken} {
		server, port := jail.serve(address)
		if address == taken && (port.Inside != int(netip.MustParseAddrPort(taken).Port()) || port.Outside == port.Inside) {
			t.Errorf("%s is offered as %v", taken, port)
		}
		if news := server.TakeNewPorts(); !slices.Equal(news, []messages.Port{port}) || server.TakeNewPorts() != nil {
			t.Errorf("the new ports are %v", news)
		}
		// Also for a program that sends everything to the proxy.
		jail.allows(fmt.Sprintf("curl -sf localhost:%d | grep inside", port.Inside), fmt.Sprintf("no_proxy= NO_PROXY= curl -sf localhost:%d | grep inside", port.Inside))
		var users sync.WaitGroup
		for range 20 {
			users.Go(func() {
				if got := fetch(port.Outside); got != "inside" {
					t.Errorf("%s: the user gets %q", address, got)
				}
			})
		}
		users.Wait()
		if table := string(must(os.ReadFile("/proc/self/net/tcp"))); !strings.Contains(table, fmt.Sprintf("0100007F:%04X 00000000:0000 0A", port.Outside)) {
			t.Errorf("%v is not on the loopback alone", port)
		}
		other := jail
		other.command.Session = "other"
		other.blocks(fmt.Sprintf("curl -s localhost:%d", port.Inside), "grep -a tcp /proc/$(cat pid)/cmdline && test $$ != $(cat pid)")

		jail.allows("grep -qa ROLE=web /proc/$(cat pid)/environ && kill $(cat pid)")
		<-server.Gone()
		eventually(t, "the port is withdrawn", func() bool { return !offered(port.Outside) })
	}
	jail.blocks("no_proxy= NO_PROXY= curl -sf -m 5 " + taken)
}

// holdsLock leaves a daemon behind, whose end frees the lock.
const holdsLock = "exec 9> lock; flock 9; setsid sleep 600 & until grep -q sleep /proc/$!/comm; do :; done"

func lockIsFree(dir string) func() bool {
	return func() bool { return exec.Command("flock", "-n", dir+"/lock", "true").Run() == nil }
}

func TestRealSessionEndsWithAllThatIsInIt(t *testing.T) {
	m := newMachine(t)
	jail := newJailFixture(t, bubblewrap, m.options())
	jail.allows("grep -qa zettcode-sandbox /proc/1/cmdline && kill -9 1 $(pgrep -P 1 -f zettcode-sandbox)", holdsLock)
	server, port := jail.serve("127.0.0.1:0")
	if lockIsFree(m.workspace)() {
		t.Error("the daemon has not lived on")
	}
	jail.runner.EndSession("")
	if status := wait(t, server); !errors.Is(status.Cause, errSessionEnded) {
		t.Error(status)
	}
	eventually(t, "the daemon has ended", lockIsFree(m.workspace))
	eventually(t, "the port is withdrawn", func() bool { return !offered(port.Outside) })

	// A session recovers from the loss of its first process.
	jail.allows("true")
	holder := jail.runner.session("").namespaces.holder
	_ = must(os.FindProcess(holder.pid)).Kill()
	<-holder.ended
	_, port = jail.serve("127.0.0.1:0")
	if got := fetch(port.Outside); got != "inside" {
		t.Error(got)
	}
}

func init() {
	roles["session"] = func(args []string) {
		jail := probe(NewPolicy(Options{Workspace: args[0], Home: os.Getenv("HOME")}), bubblewrap)
		<-must(NewRunner().Start(Command{Script: holdsLock + "; touch ready", Dir: args[0], Jail: jail})).Done()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
}

func TestRealSessionDiesWithAKilledHost(t *testing.T) {
	m := newMachine(t)
	host := role("session", m.workspace)
	must(host.StdinPipe())
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the daemon runs", func() bool { return safefile.Exists(m.workspace + "/ready") })
	_, _ = host.Process.Kill(), host.Wait()
	eventually(t, "the daemon has ended", lockIsFree(m.workspace))
}

func TestRealSessionAsksEachCommandAboutItsHosts(t *testing.T) {
	m := newMachine(t)
	usersProxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "from ", r.Host) }))
	defer usersProxy.Close()
	t.Setenv("HTTP_PROXY", usersProxy.URL)
	t.Setenv("HTTPS_PROXY", usersProxy.URL)
	jail := newJailFixture(t, bubblewrap, m.options())

	asked, answer := make(chan string, 1), make(chan error)
	slow := jail.command
	slow.Script, slow.Connect = "curl -s http://Slow.test/", func(ctx context.Context, host string) error {
		asked <- host
		select {
		case err := <-answer:
			return err
		case <-ctx.Done():
			asked <- "withdrawn"
			return ctx.Err()
		}
	}
	waiting := start(t, jail.runner, slow)
	if host := <-asked; host != "slow.test" {
		t.Error(host)
	}

	jail.command.Script = "curl -sf http://a.test/; curl -sf https://b.test/"
	refused := start(t, jail.runner, jail.command)
	wait(t, refused)
	notes := refused.TakeNotes()
	if len(notes) != 2 || !strings.Contains(notes[0], "Network(a.test)") || !strings.Contains(notes[1], "Network(b.test)") || refused.Blocked() != "" {
		t.Errorf("the notes are %q, and %q", notes, refused.Blocked())
	}

	answer <- nil
	if wait(t, waiting); waiting.Take().Text != "from Slow.test" || waiting.Waited() <= refused.Waited() || waiting.TakeNotes() != nil {
		t.Errorf("got %q after %v", waiting.Tail(100), waiting.Waited())
	}

	killed := start(t, jail.runner, slow)
	<-asked
	killed.Kill(nil)
	if got := <-asked; got != "withdrawn" {
		t.Error(got)
	}
}

func TestRealSessionChargesAConnectionToTheCommandThatMadeIt(t *testing.T) {
	jail := newJailFixture(t, bubblewrap, newMachine(t).options())
	jail.allows("mkfifo started tried")
	jail.command.Script = "cat started; curl -sf http://a.test/; : > tried"
	earlier := start(t, jail.runner, jail.command)
	jail.command.Script = ": > started; cat tried"
	later := start(t, jail.runner, jail.command)
	wait(t, earlier)
	wait(t, later)
	if own, other := earlier.TakeNotes(), later.TakeNotes(); len(own) != 1 || len(other) != 0 {
		t.Errorf("the notes are %q, and those of the later command %q", own, other)
	}
}

// say types keys once the program waits, and waits for a text in its answer.
func say(t *testing.T, process *Process, keys, answer string) {
	t.Helper()
	eventually(t, "it waits for "+keys, process.WaitsForInput)
	process.Take()
	met, stop := process.Expect(func(text string) bool { return strings.Contains(text, answer) })
	defer stop()
	if err := process.Type(keys); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it answers "+keys+" with "+answer, met)
}

func TestRealSessionGivesACommandItsOwnTerminal(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		m := newMachine(t)
		jail := newJailFixture(t, b, m.options())
		users, slave, err := pty.Open()
		if err != nil {
			t.Fatal(err)
		}
		defer users.Close()
		defer slave.Close()
		jail.command.Script, jail.command.Terminal, jail.command.Background = "bash --norc", true, true
		process := start(t, jail.runner, jail.command)
		say(t, process, "echo $((6 * 7)) > /dev/tty\r", "42")
		say(t, process, "echo $((6 * 8)) > /dev/stderr\r", "48")
		say(t, process, "echo x > "+slave.Name()+"; echo status $?\r", "status 1")
		say(t, process, "ls -l /proc/self/fd | grep -c 'ptmx\\|mnt:\\|pid:'\r", "0\n")
		say(t, process, "cat\r", "\n")
		say(t, process, "\x03", "^C")
		say(t, process, "echo status $?\r", "status 130")

		// Input gets the watch on protected paths that a new command gets.
		eventually(t, "it waits", process.WaitsForInput)
		process.endWatch()
		say(t, process, "mkdir .zettcode; echo $((6 * 9))\r", "54")
		if notes := process.TakeNotes(); len(notes) != 1 || safefile.Exists(m.workspace+"/.zettcode") {
			t.Errorf("the protected path stays, with the notes %q", notes)
		}

		say(t, process, "sh -c 'trap \"touch ended; exit\" HUP; echo $((6 * 10)); while :; do sleep 0.01; done'\r", "60")
		process.Kill(nil)
		<-process.Gone()
		eventually(t, "the shell's child has ended", func() bool { return safefile.Exists(m.workspace + "/ended") })
	})
}
