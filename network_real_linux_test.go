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
	"strings"
	"sync"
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
