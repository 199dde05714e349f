package zettcode_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// overHTTP returns the option for a model on a strict server, and fails the test if any request has a fault.
func overHTTP(t *testing.T, api string, script func(providers.Request) scripted.Reply) zettcode.Option {
	server := modeltest.Serve(script)
	t.Cleanup(func() {
		server.Close()
		equal(t, "faults", fmt.Sprint(server.Faults()), "[]")
	})
	return zettcode.Configure(func(c *config.Config) { c.Models = []config.Model{server.Model(api)} })
}

func TestACallInARefusedReplyDoesNotRun(t *testing.T) {
	for api, reason := range map[string]string{modeltest.Chat: "content_filter", modeltest.Responses: "content_filter", modeltest.Anthropic: "cyber: The script declines."} {
		refused := scripted.Reply{Text: "Writing.", Stop: messages.StopRefused, Usage: messages.Usage{InputTokens: 9}}.And("write_file", `{"path":"a","content":"x"}`)
		p, model := newProject(t), scripted.New(refused, scripted.Say("ok"))
		client := p.open(overHTTP(t, api, model.Next))
		result, err := client.Prompt(t.Context(), "go")
		equal(t, "stop", result.Stop, messages.StopRefused)
		equal(t, "tokens", result.Usage.InputTokens, 9)
		holds(t, fmt.Sprint(err), reason)
		_, err = os.Stat(filepath.Join(p.dir, "a"))
		equal(t, "the file is missing", os.IsNotExist(err), true)

		must(client.Prompt(t.Context(), "something else"))
		equal(t, "replies that the model sees", len(texts(lastRequest(model), messages.RoleAssistant)), 0)
	}
}
