package view

import (
	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/prompthistory"
	"github.com/zettcode/zettcode/view/internal/composer"
)

// newPromptHistory keeps prompts without their secrets, and with their session, so that they are deleted with it.
func newPromptHistory(client *zettcode.Client, store string) composer.PromptHistory {
	return composer.PromptHistory{Path: prompthistory.Path(store), Entry: func(text string) prompthistory.Entry {
		return prompthistory.Entry{Session: client.Session().ID(), Text: client.Redact(text)}
	}}
}
