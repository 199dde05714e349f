//go:build unix

package view

import (
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/providers/scripted"
)

// storeSession leaves a session that has run on the second model.
func storeSession(t *testing.T) (u *user, id string) {
	u = start(t, "", scripted.Say("hello"))
	u.press("/model plain", enter, "/effort high", enter).see("plain · high")
	u.press("hi", enter).see("hello", "● ready")
	stdout, _ := u.quit()
	_, id, _ = strings.Cut(strings.TrimSpace(stdout), "zettcode -r ")
	return u, id
}

func TestResumeBringsBackTheModelAndTheEffort(t *testing.T) {
	u, id := storeSession(t)
	u.open().see("demo · medium")
	u.press("/resume "+id, enter).see("hello", "plain · high")
	u.press("/new", enter).see("!hello", "plain · high")
	_, _ = u.quit()
	u.options = append(u.options, zettcode.WithContinue())
	u.open().see("hello", "plain · high")
	u.press("/new", enter).see("!hello", "plain · high")
}

func TestResumeAsksIfTheModelIsGone(t *testing.T) {
	const question = "Go on with another model?"
	u, id := storeSession(t)
	u.write("../config.toml", u.entry("demo"))
	u.open().see("ready")
	u.press("/resume "+id, enter).see(question, "plain, is no longer configured")
	u.press(enter).see("!"+question, "!hello")
	u.press("/resume "+id, enter).see(question)
	u.press(down, enter).see("hello", "demo · high")
	_, _ = u.quit()

	u.options = append(u.options, zettcode.WithContinue())
	u.open().see(question, "plain, is no longer configured")
	u.press(down, enter).see("hello", "demo · high")
}
