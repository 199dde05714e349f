package zettcode_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/tools"
)

func TestTheLogTellsARunAndAPanicWithoutAKey(t *testing.T) {
	const key = "sk-made-up-logged-0123456789"
	p, path := newProject(t), filepath.Join(t.TempDir(), "log")
	file := must(os.Create(path))
	defer file.Close()
	fragile := tools.Func("fragile", "Breaks.", func(context.Context, struct{}) (string, error) { panic("dropped " + key) })
	server := modeltest.Serve(scripted.New(shell("echo "+key).And("fragile", "{}"), scripted.Say("ok")).Next)
	defer server.Close()
	model := server.Model(modeltest.Chat)
	model.Headers = map[string]string{"X-Key": key}
	client := p.open(zettcode.WithModels(model), zettcode.WithTools(fragile), zettcode.WithPermission(zettcode.Ask),
		zettcode.WithLogger(slog.New(slog.NewTextHandler(file, &slog.HandlerOptions{Level: slog.LevelDebug}))))
	var crashed string
	for event := range client.Stream(t.Context(), "go") {
		if result, ok := event.(messages.ToolFinished); ok && result.Name == "fragile" {
			crashed = result.Text
		}
	}
	check(t, client.Close())

	log := string(must(os.ReadFile(path)))
	holds(t, log, "session="+client.Session().ID(), "msg=permission", "outcome=ask check=command", "resolution=unattended", "msg=run", "stop=done", "msg=panic", "log_test.go")
	reports := must(filepath.Glob(filepath.Join(p.store, "crashes", "*")))
	equal(t, "crash reports", len(reports), 1)
	report := string(must(os.ReadFile(reports[0])))
	holds(t, crashed, reports[0])
	holds(t, report, "dropped", "log_test.go")
	equal(t, "keys", strings.Count(log+report+crashed, key), 0)
}
