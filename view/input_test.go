//go:build unix

package view

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/zettcode/zettcode/internal/prompthistory"
	"github.com/zettcode/zettcode/messages"
)

func TestARefusedDraftStays(t *testing.T) {
	ui := newTestUI()
	in := newTestInput(ui)
	in.prompts.Path = filepath.Join(t.TempDir(), "history.jsonl")
	in.draft.Set(" hi ")
	equal(t, "sent", in.submit(func(string, []messages.Part) error { return errors.New("no") }), false)
	equal(t, "draft", in.draft.Text(), " hi ")
	equal(t, "said", ui.said, []string{"no"})
	equal(t, "sent", in.submit(func(string, []messages.Part) error { return nil }), true)
	equal(t, "draft", in.draft.Text(), "")
	equal(t, "earlier prompts", in.prompts.Entries(), []prompthistory.Entry{{Text: "hi"}})
}

func TestMenuShowsOnlyTheNewestSearch(t *testing.T) {
	ui := newTestUI()
	in := newTestInput(ui)
	in.menu.mentions = func(_ context.Context, query string, _ int) ([]messages.Mention, error) {
		return []messages.Mention{{Token: "@" + query + ".go"}}, nil
	}
	for _, draft := range []string{"see @a", "see @ab"} {
		in.draft.Set(draft)
		in.menu.update()
	}
	slices.Reverse(ui.tasks) // The older search ends last.
	ui.settle()
	equal(t, "took the key", in.menu.key("tab"), true)
	equal(t, "draft", in.draft.Text(), "see @ab.go ")
}
