package zettcode_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/tools"
)

func local(name string) config.Model {
	return config.Model{Model: name, BaseURL: "http://127.0.0.1:1/v1"}
}

func TestSourcesOfSettingsInTheirOrder(t *testing.T) {
	p := newProject(t)
	for name, path := range map[string]string{"named": filepath.Join(p.dir, "named.toml"), "variable": filepath.Join(p.dir, "variable.toml")} {
		check(t, zettcode.AddModel(path, local(name)))
		check(t, config.Set(path, "max_iterations", 7))
	}
	t.Setenv("ZETTCODE_CONFIG", filepath.Join(p.dir, "variable.toml"))
	ready := config.Default()
	ready.Models, ready.MaxIterations, ready.Workspace = []config.Model{local("ready")}, 9, p.dir
	options := []zettcode.Option{zettcode.WithConfigPath(filepath.Join(p.dir, "named.toml")), zettcode.WithModels(local("code")), zettcode.WithConfig(ready)}
	for i, want := range []string{"variable 7", "named 7", "code 360", "ready 9"} {
		client := p.open(options[:i]...)
		equal(t, "source", fmt.Sprint(client.Model().Name, " ", client.Config().MaxIterations), want)
		equal(t, "a setting in code", client.Config().Store, p.store)
	}
	client := must(zettcode.New("", zettcode.WithConfig(ready)))
	defer client.Close()
	equal(t, "workspace", client.Config().Workspace, p.dir)
	client.Config().Models[0].ReasoningEfforts[0] = "changed"
	equal(t, "Config is a copy", client.Efforts()[0], messages.EffortOff)
}

func TestAVendorsKeyAndAModelIdAreEnough(t *testing.T) {
	server := modeltest.Serve(echo)
	defer server.Close()
	p := newProject(t)
	if _, err := p.try(zettcode.WithModel("gpt")); !errors.Is(err, config.ErrNoModel) {
		t.Error(err)
	}
	t.Setenv("OPENAI_API_KEY", "made-up-openai")
	t.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	t.Setenv("ANTHROPIC_API_KEY", "made-up-anthropic")
	t.Setenv("ANTHROPIC_BASE_URL", server.URL)
	for i, name := range []string{"gpt", "claude-x"} {
		must(p.open(zettcode.WithModel(name)).Prompt(t.Context(), "hi"))
		header := server.Requests()[i].Header
		equal(t, "keys", header.Get("Authorization")+"|"+header.Get("X-Api-Key"), []string{"Bearer made-up-openai|", "|made-up-anthropic"}[i])
	}
}

func TestNewRefusesBadValuesAtOnce(t *testing.T) {
	p := newProject(t)
	named := func(name string) zettcode.Option {
		return zettcode.WithTools(tools.Func(name, "", func(context.Context, struct{}) (string, error) { return "", nil }))
	}
	for want, option := range map[string]zettcode.Option{
		"Unknown model: c. Configured: a":       zettcode.WithModel("c"),
		"Unknown permission: sometimes":         zettcode.WithPermission("sometimes"),
		"does not accept the effort max":        zettcode.WithEffort("max"),
		"max_iterations: must be at least 1":    zettcode.Configure(func(c *config.Config) { c.MaxIterations = 0 }),
		"model of model 2: is missing":          zettcode.WithModels(config.Model{}),
		"has the name of another tool":          named("grep"),
		"needs a name of at most 64 letters, d": named("a.b"),
	} {
		_, err := p.try(zettcode.WithModels(config.Model{Model: "a", ReasoningEfforts: []zettcode.Effort{"low"}}), option)
		if _, typed := errors.AsType[*zettcode.ConfigError](err); !typed {
			t.Errorf("%s: got %v", want, err)
		}
		holds(t, fmt.Sprint(err), want)
	}
	_, err := zettcode.New(filepath.Join(p.dir, "missing"), with(echo))
	holds(t, fmt.Sprint(err), "workspace must be a directory")
}

func TestSwitchingModelAndEffort(t *testing.T) {
	first, second := scripted.New(scripted.Say("1")), scripted.New(scripted.Say("2"))
	client := newProject(t).open(zettcode.WithEffort("XHigh"),
		zettcode.WithProvider(config.Model{Model: "b", DisplayModel: "a"}, first),
		zettcode.WithProvider(config.Model{Model: "a", DisplayModel: "Fast", ReasoningEfforts: []zettcode.Effort{"low", "high"}}, second))
	equal(t, "a shown name beats an id", must(client.UseModel("a")).Model, "b")
	must(client.Prompt(t.Context(), "one"))
	must(client.UseModel("fast"))
	holds(t, fmt.Sprint(client.UseEffort("medium")), "Try one of: low, high")
	must(client.Prompt(t.Context(), "two"))
	equal(t, "efforts", fmt.Sprint(lastRequest(first).Effort, " ", lastRequest(second).Effort), "xhigh high")
	equal(t, "history", len(lastRequest(second).Messages), 3)
}

func TestChangesToTheConfigFileAreTakenUp(t *testing.T) {
	p := newProject(t)
	path := filepath.Join(p.dir, "config.toml")
	check(t, zettcode.AddModel(path, local("a")))
	client := p.open(zettcode.WithConfigPath(path))
	check(t, must(client.UseCompactPercent(55)).Unsaved)
	equal(t, "saved", must(zettcode.ListModels(path))[0].CompactPercent, 55)
	if _, err := client.UseCompactPercent(0); err == nil {
		t.Error("0 percent passed")
	}
	check(t, zettcode.AddModel(path, local("b")))
	check(t, zettcode.RemoveModel(path, "a"))
	check(t, client.ReloadModels())
	equal(t, "model", client.Model().Name, "b")

	check(t, os.WriteFile(path, []byte("broken ="), 0o600))
	if change := must(client.UseCompactPercent(60)); change.Unsaved == nil || change.CompactPercent != 60 {
		t.Errorf("got %+v", change)
	}
}

func TestChecksAreRowsAndEndpointsListTheirModels(t *testing.T) {
	failing := func(kind providers.ErrorKind, status int) *modeltest.Server {
		return modeltest.Serve(func(providers.Request) scripted.Reply {
			return scripted.Reply{Err: &providers.Error{Kind: kind, Status: status, Message: "no"}}
		})
	}
	good, refusing, overloaded := modeltest.Serve(echo), failing(providers.KindAuth, 401), failing(providers.KindTransient, 503)
	defer good.Close()
	defer refusing.Close()
	defer overloaded.Close()
	client := newProject(t).open(zettcode.WithModels(good.Model("chat"), refusing.Model("responses"), overloaded.Model("anthropic"), config.Model{Model: "keyless", TokenEnv: "UNSET"}))
	for i, row := range must(client.CheckModels(t.Context())) {
		equal(t, row.Model, row.OK, i == 0)
		holds(t, row.Detail, []string{"answered", "401", "503", "$UNSET"}[i])
	}
	found := must(zettcode.DiscoverModels(t.Context(), config.Model{BaseURL: good.URL + "/v1"}))
	equal(t, "the first model that it serves", zettcode.CheckModel(t.Context(), found[0]).OK, true)
}

func TestCloseStopsTheRunAndRefusesEverything(t *testing.T) {
	ctx, client := t.Context(), newProject(t).open(with(scripted.New(shell("echo up; sleep 600"))))
	session := client.Session()
	events := watch(t, session)
	check(t, session.Send("go"))
	until[messages.ToolProgress](events)
	check(t, client.Close())
	check(t, client.Close())
	finished, _ := until[messages.Finished](events)

	second := func(_ any, err error) error { return err }
	for i, err := range []error{
		finished.Err, second(client.Prompt(ctx, "x")), second(client.UseModel("scripted")), client.UseEffort("low"), client.UsePermission("ask"),
		second(client.UseCompactPercent(5)), second(client.Usage()), second(client.UsageLedger(ctx)), second(client.Mentions(ctx, "", 1)),
		second(client.CheckModels(ctx)), second(client.NewSession()), second(client.OpenSession(ctx, "a")), client.DeleteSession(ctx, "a"),
		second(client.Sessions(ctx, zettcode.SessionFilter{})), session.Send("x"), session.SendCommand("true"), session.Rename("x"), session.Compact(ctx, ""),
		second(session.History(ctx)), second(session.Fork(ctx)), second(session.Context(ctx)), second(session.Jobs()), session.Export(ctx, io.Discard, zettcode.HTML),
	} {
		if !errors.Is(err, zettcode.ErrClosed) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
}
