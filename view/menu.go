package view

import (
	"context"
	"strings"
	"unicode"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/composer"
	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/panel"
)

// menu offers completions for the "/" or "@" word at the caret.
type menu struct {
	// word is what the items are for. A dismissed menu stays closed until it changes.
	word   string
	list   panel.List
	search latestTask
}

const mentionsOffered = 30

func (m *menu) open() bool { return m.list.Chosen().Label != "" }

func (m *menu) dismiss(draft *composer.Editor) {
	m.word, m.list = trigger(draft), panel.List{}
	m.search.replace(nil)
}

// trigger returns the word to complete, or nothing.
func trigger(draft *composer.Editor) string {
	word, first := draft.Word()
	if first && strings.HasPrefix(word, "/") {
		return word
	}
	// An address has letters before its "@". Chinese has no space there either.
	before, after, found := strings.Cut(word, "@")
	if found && strings.TrimRightFunc(before, func(r rune) bool { return r <= unicode.MaxASCII && r != '(' }) == before {
		return "@" + after
	}
	return ""
}

// updateMenu follows the draft.
func (a *app) updateMenu() {
	word := trigger(&a.draft)
	if word == a.menu.word {
		return
	}
	query, isMention := strings.CutPrefix(word, "@")
	if !isMention {
		a.menu.dismiss(&a.draft)
		fill := func() { a.menu.list.SetItems(a.commandItems(word)) }
		fill()
		if word != "" {
			a.menu.search.replace(a.loadCommands(fill))
		}
		return
	}
	if !strings.HasPrefix(a.menu.word, "@") {
		a.menu.dismiss(&a.draft)
	}
	a.menu.word = word
	a.menu.search.replace(load(a, func(ctx context.Context) ([]messages.Mention, error) {
		return a.client.Mentions(ctx, query, mentionsOffered)
	}, func(mentions []messages.Mention) {
		items := make([]panel.Item, len(mentions))
		for i, mention := range mentions {
			items[i] = panel.Item{Label: mention.Token, Detail: mention.Description, Note: mention.Kind, Pick: func() { a.complete(mention.Token) }}
		}
		a.menu.list.With(items)
	}))
}

// commandItems lists the commands that start with a word, and then those that contain it.
func (a *app) commandItems(word string) []panel.Item {
	typed, isCommand := strings.CutPrefix(strings.ToLower(word), "/")
	var starting, containing []panel.Item
	for _, c := range a.commands() {
		item := panel.Item{Label: "/" + c.name, Detail: c.help, Note: c.argument, Pick: func() { a.complete("/" + c.name) }}
		if at := strings.Index(c.name, typed); isCommand && at == 0 {
			starting = append(starting, item)
		} else if isCommand && at > 0 {
			containing = append(containing, item)
		}
	}
	return append(starting, containing...)
}

// complete fills a token in. A directory gets no space behind it, so that the search goes on inside.
func (a *app) complete(token string) {
	if !strings.HasSuffix(token, "/") {
		token += " "
	}
	a.draft.Complete(trigger(&a.draft), token)
}

// menuKey reports whether the menu took the key.
func (a *app) menuKey(key keys.Key) bool {
	a.updateMenu() // Keys can come faster than frames.
	chosen := a.menu.list.Chosen()
	switch {
	case !a.menu.open(), key == "enter" && strings.EqualFold(chosen.Label, a.menu.word):
		return false
	case key == "enter" || key == "tab":
		chosen.Pick()
	case key == "esc":
		a.menu.dismiss(&a.draft)
	default:
		return a.menu.list.Move(key)
	}
	return true
}
