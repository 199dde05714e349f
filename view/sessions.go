package view

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/panel"
)

const sessionsListed = 200

func (a *app) newSession(string) error { return a.switchTo(a.client.NewSession()) }

func (a *app) openSession(id string) error { return a.switchTo(a.client.OpenSession(a.ctx, id)) }

func (a *app) resume(id string) error {
	if id != "" {
		return a.openSession(id)
	}
	list := &panel.List{Title: "Resume", Empty: "Looking…"}
	var search latestTask
	list.Search = func(query string) {
		search.replace(load(a, func(ctx context.Context) ([]messages.SessionInfo, error) {
			return a.client.Sessions(ctx, zettcode.SessionFilter{Query: query, Limit: sessionsListed})
		}, func(sessions []messages.SessionInfo) {
			items := make([]panel.Item, len(sessions))
			for i, info := range sessions {
				items[i] = a.sessionItem(info, func() { list.Search(list.Query()) })
			}
			list.Empty = "No sessions in this workspace yet"
			list.SetItems(items)
		}))
	}
	list.Search("")
	a.panels.Open(list)
	return nil
}

func (a *app) sessionItem(info messages.SessionInfo, removed func()) panel.Item {
	item := panel.Item{
		Label: plain.Line(info.Name(), 120), Detail: plain.Line(info.Match, 200), Note: age(time.Since(info.Updated)),
		Current: info.ID == a.chat.session.ID(),
	}
	if !item.Current {
		item.Pick = func() { a.report(a.openSession(info.ID)) }
		item.Remove = func() {
			a.report(a.client.DeleteSession(a.ctx, info.ID))
			removed()
		}
	}
	return item
}

func age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	}
	return fmt.Sprintf("%dd ago", d/(24*time.Hour))
}

func (a *app) fork(string) error {
	original := a.chat.session.ID()
	if err := a.switchTo(a.chat.session.Fork(a.ctx)); err != nil {
		return err
	}
	a.flash("forked from " + original)
	return nil
}

func (a *app) rename(title string) error { return a.chat.session.Rename(title) }

func (a *app) askAside(question string) error {
	err := a.chat.session.SendAside(question)
	if err == nil {
		a.chat.asides = append(a.chat.asides, question)
	}
	return err
}

func (a *app) compact(focus string) error {
	session := a.chat.session
	a.spawn(func() {
		// A run that has begun reports its own end.
		err := session.Compact(a.ctx, focus)
		if _, began := errors.AsType[*zettcode.RunError](err); !began {
			a.post(func() { a.report(err) })
		}
	})
	return nil
}

func (a *app) clearScreen(string) error {
	a.chat.transcript.Clear()
	if a.chat.used && a.chat.run == nil {
		a.notice("The screen is clear. The model still has the conversation; /new starts afresh.")
	}
	return nil
}

func (a *app) copyAnswer(string) error {
	if a.chat.lastAnswer == "" {
		return errors.New("there is no answer to copy yet")
	}
	a.copy(a.chat.lastAnswer)
	a.notice("Copied %s.", plain.Count(len([]rune(a.chat.lastAnswer)), "character"))
	return nil
}

func (a *app) export(path string) error {
	session, format := a.chat.session, zettcode.HTML
	if path == "" {
		path = "zettcode-" + session.ID() + time.Now().Format("-150405") + ".html"
	}
	if strings.EqualFold(filepath.Ext(path), ".md") {
		format = zettcode.Markdown
	}
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
		path = filepath.Join(a.settings.Workspace, path)
	}
	path, err := config.ExpandPath(path)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists; name another file", path)
	}
	load(a, func(ctx context.Context) (string, error) {
		var page bytes.Buffer
		if err := session.Export(ctx, &page, format); err != nil {
			return "", err
		}
		return path, os.WriteFile(path, page.Bytes(), 0o600)
	}, func(path string) { a.notice("Exported to %s", path) })
	return nil
}

func (a *app) showJobs(string) error {
	session, list := a.chat.session, &panel.List{Title: "Background commands", Empty: "None has been started", RemoveVerb: "stops"}
	var refresh func()
	refresh = func() {
		load(a, func(context.Context) ([]messages.Job, error) { return session.Jobs() }, func(jobs []messages.Job) {
			items := make([]panel.Item, len(jobs))
			for i, job := range jobs {
				items[i] = panel.Item{Label: fmt.Sprintf("%d  %s", job.ID, plain.Line(job.Command, 200)), Note: "ended"}
				if job.Running {
					items[i].Note = "running, started " + age(time.Since(job.Started))
					items[i].Remove = func() {
						do(a, func(context.Context) error { return session.KillJob(job.ID) }, func() {
							a.notice("Stopped background command %d.", job.ID)
							refresh()
						})
					}
				}
			}
			list.SetItems(items)
		})
	}
	refresh()
	a.panels.Open(list)
	return nil
}
