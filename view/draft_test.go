//go:build unix

package view

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/testkit/termtest"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestDraftGrowsAndTheCursorIsAtTheCaret(t *testing.T) {
	u := start(t, "", scripted.Say("hello"))
	s := u.press("a", termtest.AltEnter, "b", termtest.ShiftEnter, "c", ctrl('j'), "分页x", termtest.Left, "y").see("│ › a", "│   b", "│   c", "│   分页yx")
	if at, _ := s.Find("x "); s.Cursor != at || s.CursorHidden {
		t.Errorf("the cursor is at %v, not %v", s.Cursor, at)
	}
	u.press(strings.Repeat(ctrl('j'), 20), "z").see("zx", "!› a", "zettcode")
	u.press(enter).see("hello")
	u.has(u.sent(), "user: a\nb\nc\n分页y\n")
}

func TestMenusFillIn(t *testing.T) {
	u := start(t, stillScreen, scripted.Say("hello"))
	u.write("docs/paging.md", "")
	u.snapshot("menu", u.press("/co").see("› /co", "/config", "!/model", "demo · medium"))
	u.press(down, tab).see("› /compact", "!/config")
	u.press(ctrl('u'), "/the", enter).see("› /theme", "!Choose the colours")
	u.press(ctrl('u'), "/").see("Choose the model")
	u.press(esc).see("!Choose the model")
	u.press("modal", enter).see("there is no /modal. Did you mean /model?", "› /modal")
	u.press(ctrl('u'), "/etc/x is in me@pag 看@pag").see("@docs/paging.md")
	u.press(enter, enter).see("hello")
	u.has(u.sent(), "user: /etc/x is in me@pag 看@docs/paging.md")
}

func TestPasteIsOneInsert(t *testing.T) {
	long := strings.Repeat("x", 6012)
	u := start(t, "", scripted.Say("hello"))
	u.press(termtest.Paste("one\rtwo\r\nthree\r"), termtest.Paste(long), termtest.Paste(long+"y")).see("│   three", "[pasted text 6012 chars][pasted text 6013 chars]", "ready")
	u.press(termtest.Backspace, enter).see("hello")
	if got := u.sent(); got != "user: one\ntwo\nthree\n"+long {
		t.Errorf("sent %.40q", got)
	}
}

func TestImagesKeepTheirPlaceAndNeedAModelThatSees(t *testing.T) {
	u := start(t, "", scripted.Say("hello"))
	var file bytes.Buffer
	u.must(png.Encode(&file, image.NewGray(image.Rect(0, 0, 4, 4))))
	encoded := base64.StdEncoding.EncodeToString(file.Bytes())
	u.press(ctrl('v')).see("holds no image")
	u.must(os.WriteFile(filepath.Join(os.Getenv("HOME"), "clipboard"), file.Bytes(), 0o600))
	defer os.Remove(filepath.Join(os.Getenv("HOME"), "clipboard"))
	u.press("is ", ctrl('v')).see("is [image #1]")
	u.press(" like ", termtest.Paste("data:image/png;base64,"+encoded), "?", enter).see("› is [image #1] like [image #2]?", "hello", "ready")
	u.has(u.sent(), "user: is <image> like <image>?")
	u.press("/model plain", enter, termtest.Paste(encoded)).see("plain takes no images", "Ask, or describe")
}

// slowPlugin holds up every prompt until it is closed.
type slowPlugin chan struct{}

func (slowPlugin) Name() string { return "slow" }

func (p slowPlugin) Load(host *plugins.Host) (plugins.Features, error) {
	select {
	case <-p:
	case <-host.Context.Done():
	}
	return plugins.Features{}, nil
}

func TestTheScreenTakesKeysWhileAnImageIsSent(t *testing.T) {
	u, slow := prepare(t, "", scripted.Say("one"), scripted.Say("two")), make(slowPlugin)
	u.options = append(u.options, zettcode.WithPlugins(slow))
	var file bytes.Buffer
	u.must(png.Encode(&file, image.NewGray(image.Rect(0, 0, 4, 4))))
	u.write("shot.png", file.String())
	u.write("cut.png", file.String()[:40])
	u.open().see("ready")
	u.press(termtest.Paste("shot.png"), "see", enter, "next").see("preparing the image", "│ › next")
	close(slow)
	u.see("one", "ready")
	u.press(enter).see("two", "ready")
	u.has(u.sent(), "user: <image> see", "user: next")
	u.press(termtest.Paste("cut.png"), "and this", enter).see("the image is damaged", "│ › [image #1] and this", "ready")
}

func TestHistoryOutlivesTheProgram(t *testing.T) {
	u := start(t, "", scripted.Say("hello"))
	u.press("first prompt", enter).see("hello", "ready")
	u.press("/effort low", enter).see("demo · low")
	_, _ = u.quit()
	u.open().see("ready")
	u.press("draft", up).see("› /effort low")
	u.press(up).see("› first prompt")
	u.press(down, down).see("› draft")
	u.press(ctrl('r'), "FIRST").see("▸ first prompt", "!/effort")
	u.press(enter).see("│ › first prompt", "!Earlier prompts")
}
