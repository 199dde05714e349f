//go:build unix

package zettcode_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/tools"
)

func TestCommandsUseSecretsThatNothingElseSees(t *testing.T) {
	const word = "zq7madeup" // in each secret
	t.Setenv("MADE_UP_TOKEN", word+"-environment")
	for _, c := range []struct{ command, want string }{
		{`env | grep ^MADE_UP_; echo ${#MADE_UP_TOKEN}`, "MADE_UP_TOKEN=[MADE_UP_TOKEN hidden by zettcode]\n21"},
		{`cat .env`, "PORT=3000\nROOT_TOKEN=[ROOT_TOKEN hidden by zettcode]"},
		{`cd .far/away && . ./.e""nv && echo $FAR_TOKEN`, "[FAR_TOKEN hidden by zettcode]"},
		{`mv .far/away/.env moved; cat moved`, "[FAR_TOKEN hidden by zettcode]"},
		{`cat */.e*`, "[NEAR_TOKEN hidden by zettcode]"},
		{`grep -r FAR_ .`, "[FAR_TOKEN hidden by zettcode]"},
		{`echo NEW_TOKEN=${MADE_UP_TOKEN%-*}-new > .env.local; cut -d= -f2 .env.local`, "[NEW_TOKEN hidden by zettcode]"},
		{`sed -i.bak s/root/changed/ .env; cut -d= -f2 .env`, "hidden by zettcode]"},
		{`cat remote`, "https://me:[URL password of me hidden by zettcode]@git.invalid"},
		{`test $MADE_UP_TOKEN = ` + word + `-environment && echo same`, "same"},
		{`v=${MADE_UP_TOKEN%-*}-late; echo LATE_TOKEN=$v > .env; yes $v | head -60000`, "whole output"},
	} {
		p := newProject(t)
		p.write(".env", "PORT=3000\nROOT_TOKEN="+word+"-root\n")
		p.write("near/.env", "NEAR_TOKEN="+word+"-near\n")
		p.write(".far/away/.env", "FAR_TOKEN="+word+"-far\n")
		p.write("remote", "https://me:"+word+"@git.invalid")
		var seen bytes.Buffer
		log := must(os.Create(filepath.Join(p.store, "log")))
		model := scripted.New(shell(c.command), scripted.Say("ok"))
		client := p.open(with(model), zettcode.WithPermission(zettcode.Ask), zettcode.WithLogger(slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))))
		for event, err := range client.Stream(t.Context(), "go") {
			check(t, err)
			seen.Write(must(messages.MarshalEvent(event)))
			if request, ok := event.(messages.ApprovalRequested); ok {
				check(t, request.Answer(messages.Allow))
			}
		}
		result := texts(lastRequest(model), messages.RoleTool)[0]
		holds(t, result, c.want)
		if saved := regexp.MustCompile(`in (/\S+)\]`).FindStringSubmatch(result); saved != nil {
			seen.Write(must(os.ReadFile(saved[1])))
		}
		check(t, client.Close())
		check(t, log.Close())
		// Undo keeps private copies of the workspace's files, whatever they hold.
		check(t, os.RemoveAll(filepath.Join(p.store, "checkpoints", "store")))
		if strings.Contains(result+seen.String(), word) || filesWith(t, p.store, word) != nil {
			t.Errorf("%s shows a secret: %.300s", c.command, result)
		}
	}
}

func TestTheFileOfALongOutputNeverHoldsASecret(t *testing.T) {
	t.Setenv("MADE_UP_TOKEN", "zq7madeup-environment")
	t.Setenv("TMPDIR", t.TempDir())
	// One long line is cut into chunks anywhere. The command copies the file while that is still being written.
	const command = `yes $MADE_UP_TOKEN | tr -d '\n' | head -c 2100000; cat "$TMPDIR"/zettcode-output-*/* > copy`
	p := newProject(t)
	must(p.open(with(scripted.New(shell(command), scripted.Say("ok")))).Prompt(t.Context(), "go"))
	if saved := p.read("copy"); len(saved) < 1e6 || strings.Contains(saved, "zq7") || strings.Contains(saved, "environment") {
		t.Errorf("%d bytes: %.200s", len(saved), saved)
	}
}

func TestWhatTheUserSendsIsMasked(t *testing.T) {
	const key = "sk-zq7madeup-0123456789"
	p := newProject(t)
	p.write(".env", "TOKEN=zq7madeup-dotenv")
	var client *zettcode.Client
	var all strings.Builder
	model := scripted.Func(func(request providers.Request) scripted.Reply {
		if all.Len() == 0 {
			check(t, client.Session().Steer("steer "+key))
		}
		fmt.Fprint(&all, texts(request, messages.RoleUser), texts(request, messages.RoleAssistant))
		return scripted.Say("I guess " + key)
	})
	client = p.open(zettcode.WithProvider(config.Model{Model: "scripted", Token: key}, model))
	session, other := client.Session(), must(client.NewSession())
	events := watch(t, session)
	var seen []zettcode.Event
	for _, send := range []func() error{
		func() error { return session.Send("prompt zq7madeup-dotenv", messages.Text(key)) },
		func() error { return session.SendAside("aside " + key) },
		func() error { return session.SendCommand("printf %s " + key + " | tee used") },
		func() error { return other.SendMessage(t.Context(), session.ID(), "mail "+key) },
	} {
		check(t, send())
		finished, before := until[messages.Finished](events)
		seen = append(append(seen, before...), finished)
	}
	check(t, session.Rename(strings.Repeat("x", 180)+key))
	equal(t, "what the command got", p.read("used"), key)
	for _, event := range seen {
		all.Write(must(messages.MarshalEvent(event)))
	}
	holds(t, all.String(), "prompt [TOKEN hidden", "steer [key hidden", "aside [key hidden", "printf %s [key hidden", "mail [key hidden", "I guess [key hidden")
	check(t, client.Close())
	if stored := filesWith(t, p.store, "zq7madeup"); strings.Contains(all.String(), "zq7madeup") || stored != nil {
		t.Errorf("a secret is in %v, or in %s", stored, &all)
	}
}

func TestAnExportHidesWhatBecameASecretLater(t *testing.T) {
	const value = "zq7madeup-0123456789"
	p := newProject(t)
	client := p.open(with(scripted.New(shell("echo "+value), scripted.Say(value))))
	id := must(client.Prompt(t.Context(), strings.Repeat("x", 100)+value+" and more")).SessionID
	p.write("api/.env", "TOKEN="+value)
	archive := must(zettcode.OpenArchive(client.Config()))
	defer archive.Close()
	for _, format := range []zettcode.ExportFormat{zettcode.HTML, zettcode.Markdown} {
		var page strings.Builder
		check(t, client.Session().Export(t.Context(), &page, format))
		check(t, archive.Export(t.Context(), id, &page, format))
		if holds(t, page.String(), "TOKEN hidden by zettcode"); strings.Contains(page.String(), "zq7madeup") {
			t.Error(page.String())
		}
	}
}

func TestHooksGetTheUsersSecretsButNoKey(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("MADE_UP_TOKEN", "made-up-token-0123")
	t.Setenv("MADE_UP_COPY_TOKEN", "sk-made-up-0123456789")
	p, plugin := newProject(t), filepath.Join(os.Getenv("HOME"), ".zettcode/plugins/env")
	check(t, os.MkdirAll(plugin, 0o700))
	check(t, os.WriteFile(filepath.Join(plugin, "plugin.toml"), []byte("[[hooks]]\nevent = 'prompt'\ncommand = 'env | grep ^MADE_UP_ | tee got'\n"), 0o600))
	model := scripted.New(scripted.Say("ok"))
	must(p.open(zettcode.WithProvider(config.Model{Model: "scripted", Token: "sk-made-up-0123456789"}, model)).Prompt(t.Context(), "go"))
	equal(t, "the hook's variables", p.read("got"), "MADE_UP_TOKEN=made-up-token-0123\n")
	holds(t, fmt.Sprint(texts(lastRequest(model), messages.RoleUser)), "MADE_UP_TOKEN=[MADE_UP_TOKEN hidden by zettcode]")
}

func TestAWorkerMasksItsOwnSecrets(t *testing.T) {
	t.Setenv("WORKERS_TOKEN", "zq7madeup-worker")
	p, w := newProject(t), startWorker(t, "far", zettcode.Full)
	t.Setenv("WORKERS_TOKEN", "") // The parent never knows it.
	p.repository("f", "url = postgres://me:zq7madeup@old/app\n")
	const url = "postgres://me:[URL password of me hidden by zettcode]@"
	client := p.open(using(w.Worker), with(cast(map[string][]scripted.Reply{
		"go":    {delegate(`,"worker":"far"`, "child")},
		"child": {shell(`echo zq7made""up-worker`), replace(url+"old", url+"new")},
	})))
	holds(t, must(client.Prompt(t.Context(), "go")).Text, "[WORKERS_TOKEN hidden by zettcode]")
	equal(t, "the edited file", p.read("f"), "url = postgres://me:zq7madeup@new/app\n")
}

func TestAPromptThatNamesADotenvFileHasItsValuesMasked(t *testing.T) {
	const line = "TOKEN=zq7madeup-0123"
	for _, naming := range []string{"check @my/api/.env", "check my/api/.env.", `<attachment uri="file://DIR/my/api/.env">`} {
		p, model := newProject(t), scripted.New(scripted.Say("ok"))
		p.write("my/api/.env", line)
		must(p.open(with(model)).Prompt(t.Context(), strings.ReplaceAll(naming, "DIR", p.dir), messages.Text(line)))
		holds(t, wholeText(lastRequest(model)), "TOKEN=[TOKEN hidden by zettcode]")
	}
}

func TestAToolThatActsDoesNotGetAMarker(t *testing.T) {
	type setting struct {
		Value string `json:"value"`
	}
	var got []string
	set := tools.Func("set", "Sets it.", func(_ context.Context, s setting) (string, error) {
		got = append(got, s.Value)
		return "set", nil
	})
	model := scripted.New(scripted.Call("set", `{"value":"[TOKEN hidden by zettcode]"}`).And("set", `{"value":"plain"}`), scripted.Say("ok"))
	must(newProject(t).open(with(model), zettcode.WithTools(set)).Prompt(t.Context(), "go"))
	equal(t, "what the tool got", fmt.Sprint(got), "[plain]")
	holds(t, texts(lastRequest(model), messages.RoleTool)[0], "did not run", "[TOKEN hidden by zettcode] only stands for a secret")
}
