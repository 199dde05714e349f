//go:build real

package zettcode_test

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
)

// ownRegistries makes a home whose only way out is a proxy of the test's. That serves https://npm.test and http://go.test.
func ownRegistries(t *testing.T) {
	home := project{TB: t, dir: outsideTemp(t)}
	home.write("package/package.json", `{"name": "greeting", "version": "1.0.0"}`)
	home.write("package/index.js", `module.exports = "hello from npm"`)
	home.write(".npmrc", "registry=https://npm.test/\n//npm.test/:_authToken=made-up\n")
	tarball := must(exec.Command("tar", "-C", home.dir, "-cz", "package").Output())

	routes := http.NewServeMux()
	serve := func(pattern, body string) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
	}
	serve("npm.test/greeting", `{"name": "greeting", "dist-tags": {"latest": "1.0.0"},
		"versions": {"1.0.0": {"name": "greeting", "version": "1.0.0", "dist": {"tarball": "https://npm.test/greeting.tgz"}}}}`)
	serve("npm.test/greeting.tgz", string(tarball))
	const module, goMod = "go.test/lib.test/greeting/@v/", "module lib.test/greeting\n"
	var archive strings.Builder
	files := zip.NewWriter(&archive)
	fmt.Fprint(must(files.Create("lib.test/greeting@v1.0.0/go.mod")), goMod)
	fmt.Fprint(must(files.Create("lib.test/greeting@v1.0.0/greeting.go")), "package greeting\n")
	check(t, files.Close())
	serve(module+"list", "v1.0.0\n")
	serve(module+"v1.0.0.info", `{"Version": "v1.0.0"}`)
	serve(module+"v1.0.0.mod", goMod)
	serve(module+"v1.0.0.zip", archive.String())

	secure := httptest.NewTLSServer(routes)
	t.Cleanup(secure.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			routes.ServeHTTP(w, r)
			return
		}
		server := must(net.Dial("tcp", secure.Listener.Addr().String()))
		client, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client); server.Close() }()
		_, _ = io.Copy(client, server)
		client.Close()
	}))
	t.Cleanup(proxy.Close)

	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(setting, "=")
		if upper := strings.ToUpper(name); strings.HasSuffix(upper, "PROXY") || strings.Contains(upper, "REGISTRY") || strings.HasPrefix(upper, "NPM_") {
			t.Setenv(name, "")
			check(t, os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{
		"HTTP_PROXY": proxy.URL, "HTTPS_PROXY": proxy.URL, "XDG_CACHE_HOME": "", "npm_config_strict_ssl": "false", "npm_config_audit": "false",
		"GOPROXY": "http://go.test", "GOSUMDB": "off", "GOENV": "off", "GOFLAGS": "-modcacherw", "GOTOOLCHAIN": "local", "GOMODCACHE": "", "GOPATH": "",
	} {
		t.Setenv(name, value)
	}
}

func newWebProject(t *testing.T) project {
	p := newProject(t)
	p.write("package.json", `{"name": "site", "version": "1.0.0", "scripts": {"dev": "node server.js"}}`)
	p.write("server.js", `const server = require("http").createServer((_, r) => r.end(require("greeting")))
		server.listen(0, "localhost", () => require("fs").writeFileSync("port", "" + server.address().port))`)
	p.write("go.mod", "module site\n")
	return p
}

const fetchSite = "until [ -s port ]; do sleep 0.05; done; curl -sS localhost:$(cat port)"

func TestRealWebTaskAtSafeAsksOnceForEachHost(t *testing.T) {
	ownRegistries(t)
	p := newWebProject(t)
	var mu sync.Mutex
	var asked []string
	client := p.open(zettcode.WithPermission(zettcode.Safe), with(cast(map[string][]scripted.Reply{
		"go": {
			shell("npm install greeting"), shell("go get lib.test/greeting"), shell("npm view greeting version --prefer-online"),
			scripted.Call("run_shell", `{"command": "npm run dev", "background": true}`), shell(fetchSite), delegate(`,"isolate":false`, "child"),
			shell("rm port; node server.js &"), shell(fetchSite),
		},
		"child": {shell("echo subagent: $(" + fetchSite + ")")},
	})), zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
		mu.Lock()
		defer mu.Unlock()
		asked = append(asked, approval.Host)
		return messages.Allow
	}))
	transcript := must(client.Prompt(t.Context(), "go")).Text
	holds(t, transcript, "added 1 package", "added lib.test/greeting v1.0.0", "subagent: hello from npm")
	equal(t, "questions", strings.Join(asked, " "), "npm.test go.test")

	// The server that a command has left behind is a job too.
	jobs := must(client.Session().Jobs())
	equal(t, "jobs", len(jobs), 2)
	var address string
	for _, job := range jobs {
		equal(t, job.Command+" runs, with ports", fmt.Sprint(job.Running, len(job.Ports)), "true 1")
		address = fmt.Sprint("localhost:", job.Ports[0].Outside)
		holds(t, transcript, "The user reaches it at "+address)
		equal(t, "the user's page", string(must(exec.Command("curl", "-sS", "--noproxy", "*", address).Output())), "hello from npm")
	}

	client.Session().Close()
	eventually(t, "the port is free again", func() bool {
		listener, err := net.Listen("tcp", address)
		return err == nil && listener.Close() == nil
	})
}

func TestRealUnattendedInstallFailsAndNamesTheRule(t *testing.T) {
	ownRegistries(t)
	client := newWebProject(t).open(zettcode.WithPermission(zettcode.Safe), with(cast(map[string][]scripted.Reply{
		"go": {shell("npm install greeting"), shell("go get lib.test/greeting")},
	})))
	transcript := must(client.Prompt(t.Context(), "go")).Text
	holds(t, transcript, "refused a connection to npm.test", "Network(npm.test)", "Network(go.test)", "exit status 1")
}

func TestRealWaitingForTheUserIsNoTimeout(t *testing.T) {
	ownRegistries(t)
	p := newProject(t)
	client := p.open(zettcode.WithPermission(zettcode.Safe), with(cast(map[string][]scripted.Reply{
		"go": {scripted.Call("run_shell", `{"command": "(sleep 2.5; touch late) & curl -sS http://go.test/lib.test/greeting/@v/list", "timeout_seconds": 2}`)},
	})), zettcode.WithApprovalHandler(func(context.Context, messages.Approval) messages.Decision {
		eventually(t, "the timeout has passed", func() bool { _, err := os.Stat(p.dir + "/late"); return err == nil })
		return messages.Allow
	}))
	holds(t, must(client.Prompt(t.Context(), "go")).Text, "v1.0.0")
}

func TestRealCommandsThatMeetANewHostTogetherAskOnce(t *testing.T) {
	for _, decision := range []messages.Decision{messages.Allow, messages.AllowAlways, messages.Deny} {
		ownRegistries(t)
		p := newProject(t)
		// The first try gives up while the question is open, which shows that its request has come.
		const get = "curl -s http://go.test/lib.test/greeting/@v/list"
		fetch := func(name string) string {
			return fmt.Sprintf(`{"command": "%[1]s -m 0.5; touch %[2]s; for i in 1 2 3 4; do %[1]s & done; wait", "concurrent": true}`, get, name)
		}
		var asked atomic.Int32
		client := p.open(zettcode.WithPermission(zettcode.Safe), with(cast(map[string][]scripted.Reply{
			"go": {scripted.Call("run_shell", fetch("a")).And("run_shell", fetch("b"))},
		})), zettcode.WithApprovalHandler(func(context.Context, messages.Approval) messages.Decision {
			asked.Add(1)
			eventually(t, "both commands wait", func() bool { return len(must(filepath.Glob(p.dir+"/[ab]"))) == 2 })
			return decision
		}))
		transcript := must(client.Prompt(t.Context(), "go")).Text
		equal(t, fmt.Sprint("questions, and reached, after ", decision), fmt.Sprint(asked.Load(), strings.Contains(transcript, "v1.0.0")), fmt.Sprint(1, decision != messages.Deny))
	}
}

func TestRealCancelWithdrawsAQuestionAboutAHost(t *testing.T) {
	ownRegistries(t)
	get := shell("curl -sS http://go.test/lib.test/greeting/@v/list")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	model := scripted.New(get, get, scripted.Say("ok"))
	client := newProject(t).open(zettcode.WithPermission(zettcode.Safe), with(model),
		zettcode.WithApprovalHandler(func(question context.Context, _ messages.Approval) messages.Decision {
			if ctx.Err() != nil {
				return messages.Allow
			}
			cancel()
			<-question.Done()
			return messages.Deny
		}))
	if _, err := client.Prompt(ctx, "go"); err == nil {
		t.Fatal("the run was not cancelled")
	}
	must(client.Prompt(t.Context(), "again"))
	holds(t, texts(lastRequest(model), messages.RoleTool)[1], "v1.0.0")
}

func TestRealFetchReachesTheSessionsOwnServerUnasked(t *testing.T) {
	// The user's own server has the same port, so the sandbox's is offered on another.
	taken, requests := ownSite(t)
	other, _ := ownSite(t)
	for rule, want := range map[string]string{"Network(a.test)": "from the sandbox", "Network(localhost)": "denies this"} {
		p := newProject(t)
		p.write("page.txt", "from the sandbox")
		client := p.open(zettcode.WithPermission(zettcode.Safe), zettcode.WithDeny(rule), with(cast(map[string][]scripted.Reply{"go": {
			scripted.Call("run_shell", `{"command": "python3 -m http.server -b 127.0.0.1 `+taken[1:]+`", "background": true}`),
			shell("until curl -so /dev/null localhost" + taken + "; do sleep 0.05; done"),
			webFetch("localhost" + taken + "/page.txt"), webFetch("127.0.0.1" + other),
		}})))
		holds(t, must(client.Prompt(t.Context(), "go")).Text, want, "127.0.0.1 needs approval")
	}
	equal(t, "requests to the user's server", requests.Load(), 0)
}
