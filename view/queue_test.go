//go:build unix

package view

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/testkit/termtest"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

const (
	altUp      = "\x1b[1;3A"
	promptHook = `{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"echo from the hook"}]}]}}`
)

func TestTabQueuesForAfterTheRun(t *testing.T) {
	first, release := held(scripted.Say("one"))
	u := start(t, "", first, scripted.Say("steered"), scripted.Say("aside"), scripted.Say("two"), scripted.Say("three"))
	u.press("early", tab).see("there is no run to wait for", "› early")
	u.press(enter).see("one")
	u.press("second").see("enter steers · tab queues")
	u.press(tab, "third", tab, "/title Done", tab, "steer", enter, "/btw why", enter).see("↳ queued  second", "↳ queued  /title Done", "↳ steering  steer", "↳ btw  why")
	u.press("more", tab).see("nothing can be queued behind a command", "› more")
	release()
	u.see("three", "ready  Done", "!↳", "│ › more")
	u.has(u.sent(), "user: early\nassistant: one\nuser: steer\nassistant: steered\nuser: second\nassistant: two\nuser: third")
}

func TestWaitingMessagesCanBeTakenBack(t *testing.T) {
	first, release := held(scripted.Say("one"))
	u := start(t, "", first, scripted.Say("two"))
	u.press("go", enter).see("one")
	u.press("kept", enter, "steer", enter, "later", tab).see("↳ steering  steer", "↳ queued  later", "up takes the last back")
	u.press(up).see("│ › later", "!↳ queued")
	u.press(altUp).see("│ › steer", "│   later", "!↳ steering  steer", "↳ steering  kept")
	release()
	u.see("two", "ready")
	u.has(u.sent(), "user: kept", "!user: steer", "!later")
	u.press(altUp).see("no message of yours is waiting")
}

func TestWhatWaitsReturnsToTheDraft(t *testing.T) {
	refusal := &providers.Error{Kind: providers.KindAuth, Status: 401, Message: "no entry"}
	for name, end := range map[string]func(u *user, release func()){
		"at Esc":      func(u *user, _ func()) { u.press(esc).see("Stopped.") },
		"at an error": func(u *user, release func()) { release(); u.see("no entry") },
		"at exit": func(u *user, _ func()) {
			printed, _ := u.quit()
			u.has(printed, "What you had not sent is kept")
			u.open().see("ready")
			u.press(up)
		},
	} {
		t.Run(name, func(t *testing.T) {
			first, release := held(scripted.Call("read_file", `{"path":"app.py"}`))
			u := start(t, "", first, scripted.Reply{Err: refusal})
			u.press("go", enter, "later", tab, "last", tab, "draft").see("↳ queued  last", "› draft", "running")
			end(u, release)
			u.see("│ › later", "│   last", "│   draft", "ready", "!↳")
		})
	}
}

func TestAReturnedShellCommandDoesNotTakeInAPrompt(t *testing.T) {
	first, _ := held(scripted.Say("one"))
	u := start(t, "", first)
	u.press("go", enter).see("one")
	u.press("!make", tab, "explain `this`", tab).see("↳ queued  explain")
	u.press(esc).see("Stopped.", "│ › explain `this`", "│   !make", "!─ shell")
}

func TestEscGoesBackBeforeItStops(t *testing.T) {
	first, _ := held(scripted.Say(strings.Repeat("line\n\n", 40) + "end\n\n"))
	u := start(t, "", first)
	u.press("go", enter).see("end")
	u.press("steer", enter, "later", tab, termtest.PageUp).see("back to bottom")
	u.press(esc).see("!back to bottom")
	u.press("/mod").see("Choose the model")
	u.press(esc).see("!Choose the model")
	u.press("x").see("› /modx", "running", "↳ queued")
	u.press(esc).see("Stopped.", "│ › steer", "│   later", "│   /modx")
}

func TestEscTwiceEditsAnEarlierPrompt(t *testing.T) {
	u := start(t, "", scripted.Call("write_file", `{"path":"new.txt","content":"x"}`), scripted.Say("written"), scripted.Say("two"), scripted.Say("three"))
	u.press("first", enter).see("written", "ready")
	u.press("second", enter).see("two", "ready")
	u.press(esc).see("again to edit an earlier prompt")
	u.press(esc).see("Edit an earlier prompt", "▸ second", "ready")
	u.press(enter).see("│ › second", "!two")
	u.press(ctrl('u'), esc, esc).see("▸ first")
	u.press(enter).see("Go back and edit this?", "new.txt", "Only the conversation", "!Only the files")
	u.press(tab, "c", enter).see("│ › first", "!written")
	u.press(" again", enter).see("three")
	if sent := u.sent(); sent != "user: first again" || u.read("new.txt") != "x" {
		t.Errorf("sent %q, and the file has %q", sent, u.read("new.txt"))
	}
}

func TestTheFirstPromptWaitsForTheQuestionOfTrust(t *testing.T) {
	for name, test := range map[string]struct{ keys, shown, sent string }{
		"trusted":   {"t" + enter, "hello", "from the hook"},
		"not now":   {esc, "hello", "!from the hook"},
		"cancelled": {ctrl('c'), "│ › fix @app.py", ""},
	} {
		t.Run(name, func(t *testing.T) {
			u := prepare(t, "", scripted.Say("hello"))
			u.write(".claude/settings.json", promptHook)
			u.prompt = "fix @app.py"
			u.open().see("Trust this workspace?", "↳ queued  fix @app.py")
			u.press(test.keys).see(test.shown, "ready")
			if test.sent != "" {
				u.see("Attached app.py")
				u.has(u.sent(), "user: fix @app.py", "return ALL", test.sent)
			}
		})
	}
}

func TestHeadlessRunsAreOneRowOfThePicker(t *testing.T) {
	u := prepare(t, "", scripted.Say("ok"), scripted.Say("nightly done"))
	for _, prompt := range []string{"my own", "nightly job"} {
		options := u.options
		if prompt == "nightly job" {
			options = append(options, zettcode.WithHeadless())
		}
		client, err := zettcode.New(u.workspace, options...)
		u.must(err)
		_, err = client.Session().Prompt(t.Context(), prompt)
		u.must(errors.Join(err, client.Close()))
	}
	u.write(".claude/settings.json", promptHook)
	u.picks, u.prompt = true, "go on"
	u.open().see("▸ my own", "Headless runs…", "!nightly")
	u.press("night").see("▸ Headless runs…")
	u.press(enter).see("▸ nightly job", "headless · just now", "!my own")
	u.press(enter).see("nightly done", "!Resume", "Trust this workspace?", "│ › go on")
}

func TestADroppedImageIsAChipAndAPasteCanBeOpened(t *testing.T) {
	u := start(t, "", scripted.Say("hello"))
	var file bytes.Buffer
	u.must(png.Encode(&file, image.NewGray(image.Rect(0, 0, 4, 4))))
	u.write("my shot.png", file.String())
	u.press("!file ", termtest.Paste("'my shot.png'")).see("› !file 'my shot.png'")
	u.press(ctrl('u'), termtest.Paste("my shot.png")).see("› [image #1]")
	u.press(ctrl('_')).see("› my shot.png")
	long := strings.Repeat("word ", 110) + "typo"
	u.press(ctrl('u'), termtest.Paste("'"+filepath.Join(u.workspace, "my shot.png")+"' "), termtest.Paste(long), "!").see("[image #1] [pasted text 554 chars]!", "opens the paste")
	u.press("\x1be", ctrl('w'), "fixed").see("│   fixed!", "![pasted", "!opens the paste")
	u.press(enter).see("hello", "ready")
	u.has(u.sent(), "user: <image> word", "word fixed!")
	u.press("/model plain", enter, termtest.Paste("my shot.png")).see("plain takes no images", "│ › my shot.png")
}

func TestAnUnsentDraftKeepsItsImages(t *testing.T) {
	u := start(t, "", scripted.Say("hello"))
	var file bytes.Buffer
	u.must(png.Encode(&file, image.NewGray(image.Rect(0, 0, 4, 4))))
	u.write("shot.png", file.String())
	u.press(termtest.Paste("shot.png"), "explain").see("› [image #1]", "explain")
	_, _ = u.quit()
	u.open().see("ready")
	u.press(up).see("› explain[image #1]")
	u.press(enter).see("hello", "ready")
	u.has(u.sent(), "user: explain<image>")
}

func TestAPasteChipAttachesNothing(t *testing.T) {
	log := termtest.Paste("@theirs.txt " + strings.Repeat("log ", 150))
	for name, command := range map[string]string{"prompt": "", "btw": "/btw ", "plan": "/plan ", "command": "/explain "} {
		t.Run(name, func(t *testing.T) {
			first, release := held(scripted.Say("one"))
			u := prepare(t, "", first, scripted.Say("two"))
			u.write("theirs.txt", "CONTENT")
			u.write(".claude/commands/explain.md", "Explain $ARGUMENTS")
			u.open().see("ready")
			u.press("go", enter).see("one")
			u.press(command+"@app.py ", log, tab).see("↳ queued")
			u.press(up).see("│ › " + command + "@app.py [pasted text 612 chars]")
			u.press(tab).see("↳ queued")
			release()
			u.see("two")
			u.has(u.sent(), "@app.py @theirs.txt log", "return ALL", "!CONTENT")
		})
	}
}

func TestTheFirstPromptIsSentAfterTheSetUp(t *testing.T) {
	u := prepare(t, "", scripted.Say("hello"))
	u.must(os.Remove(u.settings))
	u.prompt = "fix @app.py"
	u.open().see("Where does your model run?")
	u.press("custom", enter, u.server.URL+"/v1", ctrl('s')).see("Which model?")
	u.press(enter).see("recommended")
	u.press(esc).see("› fix @app.py", "Attached app.py", "hello", "ready")
}

func TestTheQueueDoesNotFollowToAnotherSession(t *testing.T) {
	u := prepare(t, "", scripted.Say("hello"))
	u.write(".claude/settings.json", promptHook)
	u.prompt = "for the first"
	u.open().see("Trust this workspace?", "↳ queued  for the first")
	u.press("/new", enter).see("│ › for the first", "!↳ queued", "!Trust this")
	equal(t, "requests", len(u.model.Requests()), 0)
}
