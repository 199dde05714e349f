package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/clipboard"
	"github.com/zettcode/zettcode/view/internal/composer"
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/term"
)

// submit sends the draft. One that is refused stays where it is.
func (a *app) submit() {
	typed := strings.TrimSpace(a.draft.Text())
	a.shown().transcript.Follow()
	if err := a.send(typed); err != nil {
		a.menu.dismiss(&a.draft)
		a.report(err)
		return
	}
	a.prompts.Add(typed)
	a.draft.Reset()
	a.pending.focused, a.pending.typed = a.waiting(), time.Time{}
}

func (a *app) send(typed string) error {
	name, argument, isCommand := a.parseCommand(typed)
	shell, isShell := strings.CutPrefix(typed, "!")
	switch parts := a.draft.Parts(); {
	case len(parts) == 0:
		return nil
	case a.chat.rewinding:
		return errors.New("that has to wait for the rewind to end")
	case !isCommand && !isShell && a.subagent != nil:
		return a.steerSubagent(typed)
	case !isCommand && !isShell:
		return a.chat.session.Send("", parts...)
	case len(a.draft.Images()) > 0:
		return errors.New("an image goes with a message, not with a command")
	}
	a.closeSubagent()
	if isShell {
		return a.chat.session.SendCommand(strings.TrimSpace(shell))
	}
	if c, found := findCommand(a.commands(), name); found {
		return c.call(a, argument)
	}
	a.loadCommands(func() { a.restoreRefused(typed, a.command(name, argument)) }) // A plugin may have it by now.
	return nil
}

// restoreRefused returns to the draft what was refused only after it had left.
func (a *app) restoreRefused(typed string, refusal error) {
	if refusal != nil {
		a.draft.Restore([]*messages.Message{messages.User(messages.Text(typed))})
		a.menu.dismiss(&a.draft)
		a.report(refusal)
	}
}

func (a *app) paste(paste term.Paste) {
	if paste.TooLarge {
		a.report(fmt.Errorf("a paste must be under %d MB; save it as a file and name that", term.MaxPaste>>20))
		return
	}
	if p, ok := a.focus().(panel.Paster); ok {
		p.Paste(paste.Text)
		return
	}
	a.pending.focused = false
	if image := composer.PastedImage(paste.Text); image != nil {
		a.attach(image)
	} else {
		a.draft.Paste(paste.Text, a.areas.draftRoom)
	}
}

func (a *app) pasteImage() { load(a, clipboard.Image, a.attach) }

func (a *app) attach(image []byte) {
	if model := a.client.Model(); !model.Multimodal {
		a.report(fmt.Errorf("%s takes no images; choose another with /model, or turn them on in /config", model.Name))
		return
	}
	a.draft.Attach(image)
}

func (a *app) copy(s string) {
	if s == "" {
		return
	}
	a.terminal.Copy(s)
	// Either way may be closed, as over SSH or in a terminal without OSC 52. Neither can tell.
	a.spawn(func() { _ = clipboard.Write(context.WithoutCancel(a.ctx), s) })
	a.flash("copied " + plain.Count(len([]rune(s)), "character"))
}

func (a *app) moveOrRecall(rows int) {
	if a.prompts.Browsing(&a.draft) && a.draft.AtEnd() || !a.draft.MoveRows(rows, a.areas.draftWidth) {
		a.prompts.Step(&a.draft, -rows)
		a.menu.dismiss(&a.draft) // Or a recalled command's menu would take the next arrow.
	}
}

func (a *app) searchPrompts() {
	list := &panel.List{Title: "Earlier prompts", Empty: "Nothing has been sent yet"}
	list.Search = func(query string) {
		var items []panel.Item
		seen := map[string]bool{}
		for _, entry := range slices.Backward(a.prompts.Entries()) {
			if !seen[entry] && strings.Contains(strings.ToLower(entry), strings.ToLower(query)) {
				seen[entry] = true
				items = append(items, panel.Item{Label: plain.Line(entry, 400), Pick: func() { a.draft.Set(entry) }})
			}
		}
		list.SetItems(items)
	}
	list.Search("")
	a.panels.Open(list)
}

// editExternally hands the draft's text to the user's editor. Its images come back behind the text.
func (a *app) editExternally() error {
	file, err := os.CreateTemp("", "zettcode-*.md")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(a.draft.Text())
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	command := exec.CommandContext(a.ctx, "sh", "-c", cmp.Or(editor, "vi")+` "$1"`, "sh", file.Name())
	if runtime.GOOS == "windows" {
		command = exec.CommandContext(a.ctx, "cmd", "/c", cmp.Or(editor, "notepad"), file.Name())
	}
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := a.terminal.RunOutside(command.Run); err != nil {
		return fmt.Errorf("the editor failed, so the draft is unchanged (set $EDITOR to choose another): %w", err)
	}
	edited, err := os.ReadFile(file.Name())
	if err != nil {
		return err
	}
	images := a.draft.Images()
	a.draft.Set(strings.TrimRight(strings.ReplaceAll(plain.Decode(edited), "\r\n", "\n"), "\n"))
	for _, image := range images {
		a.draft.Attach(image)
	}
	return nil
}
