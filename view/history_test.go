//go:build unix

package view

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/zettcode/zettcode/internal/prompthistory"
)

func TestEarlierPromptsHoldNoSecretAndGoWithTheirSession(t *testing.T) {
	_, client := newTestChat(t, newTestUI())
	if err := os.WriteFile(filepath.Join(client.Config().Workspace, ".env"), []byte("TOKEN=made-up-0123"), 0o600); err != nil {
		t.Fatal(err)
	}
	history := newPromptHistory(client, t.TempDir())
	history.Add("use made-up-0123")
	equal(t, "earlier prompts", history.Entries(), []prompthistory.Entry{{Session: client.Session().ID(), Text: "use [TOKEN hidden by zettcode]"}})
	equal(t, "forgetting", prompthistory.Forget(history.Path, client.Session().ID(), nil), nil)
	equal(t, "entries left", len(history.Entries()), 0)
}
