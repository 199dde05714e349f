//go:build real

package registry_test

import (
	"testing"

	. "github.com/zettcode/zettcode/internal/testkit/plugintest"
	"github.com/zettcode/zettcode/plugins/registry"
)

func TestRealPythonRunsTheManualsTool(t *testing.T) {
	w := withManual(t)
	w.Config.MCP.Enabled = false
	w.Write("it's 文本.txt", "one two three")
	_, features := open(t, w, registry.Options{})
	Is(t, w.Call(features, "count_words", `{"path":"it's 文本.txt"}`).Text, "3\n")
	Contains(t, w.Call(features, "count_words", `{"path":"none"}`).Text, "FileNotFoundError", "exit status 1")
}
