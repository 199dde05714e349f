package zettcode_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestAKeyThatIsAddedLaterIsGuardedLikeTheFirst(t *testing.T) {
	const key = "sk-made-up-later-0123456789"
	t.Setenv("HOME", t.TempDir())
	t.Setenv("LATER_KEY", key)
	p := newProject(t)
	p.write("notes", "the key is "+key)
	plugin := filepath.Join(os.Getenv("HOME"), ".zettcode/plugins/env")
	check(t, os.MkdirAll(plugin, 0o700))
	check(t, os.WriteFile(filepath.Join(plugin, "plugin.toml"), []byte("[[hooks]]\nevent = 'prompt'\ncommand = 'env | tee hook-env; cat notes'\n"), 0o600))
	server := modeltest.Serve(scripted.New(shell("env | tee shell-env; cat notes"), scripted.Say("ok")).Next)
	defer server.Close()
	path := filepath.Join(t.TempDir(), "config.toml")
	check(t, zettcode.AddModel(path, server.Model(modeltest.Chat)))
	client := p.open(zettcode.WithConfigPath(path))
	must(client.Plugins(t.Context()))

	check(t, zettcode.AddModel(path, config.Model{Model: "later", BaseURL: "http://127.0.0.1:1/v1", TokenEnv: "LATER_KEY"}))
	check(t, client.ReloadModels())
	must(client.Prompt(t.Context(), "go"))

	sent := string(server.Requests()[1].Body)
	equal(t, "markers", strings.Count(sent, "the key is [key hidden by zettcode]"), 2)
	for what, text := range map[string]string{"the request": sent, "the hook": p.read("hook-env"), "the command": p.read("shell-env")} {
		if holds(t, text, "PATH="); strings.Contains(text, key) {
			t.Errorf("%s got the key", what)
		}
	}
}
