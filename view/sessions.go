package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/panel"
)

// sessions starts, opens, forks and deletes sessions. Input waits meanwhile, and the loop does not.
type sessions struct {
	ui        ui
	client    *zettcode.Client
	chat      *chat
	draft     draftRestorer
	typeahead *typeahead
	// afterPick runs once, when a session has been opened or the list has been closed. It may be nil.
	afterPick func()
	// quit ends the screen. If moveTo is set by then, it starts again with that session, in its worktree.
	quit   func()
	moveTo string
}

const sessionsListed = 200

func (s *sessions) create() {
	s.switchTo("/new", func(context.Context) (*zettcode.Session, error) { return s.client.NewSession() }, "")
}

func (s *sessions) fork() {
	s.switchTo("/fork", s.chat.session.Fork, "forked from "+s.chat.session.ID())
}

// open resumes a session with a model, or with its own if that is empty.
func (s *sessions) open(id, model string) {
	s.switchTo("/resume "+id, func(ctx context.Context) (*zettcode.Session, error) {
		return s.client.OpenSessionWith(ctx, id, zettcode.ResumeOptions{Model: model})
	}, "")
}

// modelQuestion asks where a session goes on whose model is gone. Its first row sends nothing, so that a stray Enter does not.
func modelQuestion(gone *zettcode.ModelGoneError, decline string, pick func(model string)) *panel.List {
	items := []panel.Item{{Label: decline, About: gone.Reason, Pick: func() {}}}
	for _, model := range gone.Models {
		items = append(items, panel.Item{
			Label: model.Name, Detail: describe(model), About: gone.Reason + " The whole conversation will go to " + model.Name + ".",
			Pick: func() { pick(model.Name) },
		})
	}
	return (&panel.List{Title: "Go on with another model?"}).With(items)
}

// adoptModel gives the client the model and the effort of its session, so that /model, /effort and /new start from them.
func adoptModel(client *zettcode.Client) error {
	own, err := client.Session().Settings()
	if err != nil || !own.Model.Active || own.Model.Name == client.Model().Name && own.Effort == client.Effort() {
		return err
	}
	if _, err := client.UseModel(own.Model.Name); err != nil {
		return err
	}
	return client.UseEffort(own.Effort)
}

// switchTo leaves the session for the one that open returns. If there is none, the command goes back to the draft.
func (s *sessions) switchTo(command string, open func(context.Context) (*zettcode.Session, error), note string) {
	const activity = "opening the session"
	s.ui.withdrawOffer()
	// The outcome of a cancelled open is still needed: a session that it returns is locked until it is closed.
	opening, cancel := context.WithCancel(context.Background())
	s.typeahead.hold(activity, cancel)
	fetch(s.ui, func(ctx context.Context) (*zettcode.Session, error) {
		defer context.AfterFunc(ctx, cancel)()
		return open(opening)
	}, func(opened *zettcode.Session, err error) {
		defer cancel()
		s.typeahead.hold(activity, nil) // It is too late to cancel.
		left := s.chat.session
		if err == nil && opened.ID() == left.ID() {
			s.typeahead.release()
			return
		}
		if opening.Err() != nil {
			err = errors.New("cancelled; this is still the same session")
		} else if err == nil {
			err = s.client.UseSession(opened)
		}
		if err != nil {
			s.close(opened, func() { s.refuse(command, err) })
			return
		}
		s.ui.withdrawOffer()
		s.chat.show(opened)
		if note != "" {
			s.ui.flash(note)
		}
		// The next command may read the new session's state, or open the old one again.
		s.chat.afterReplay = func() {
			s.close(left, func() {
				s.ui.report(adoptModel(s.client)) // Any earlier, it would also change the session that was left.
				s.typeahead.release()
				s.endPick()
			})
		}
	})
}

func (s *sessions) refuse(command string, err error) {
	if gone, ok := errors.AsType[*zettcode.ModelGoneError](err); ok {
		s.typeahead.abort()
		s.ui.openPanel(modelQuestion(gone, "Do not resume", func(model string) { s.open(gone.Session, model) }))
		return
	}
	if other, ok := errors.AsType[*zettcode.OtherWorktreeError](err); ok {
		if jobs, _ := s.client.Jobs(); !slices.ContainsFunc(jobs, func(job messages.Job) bool { return job.Running }) {
			s.moveTo = other.Session
			s.typeahead.abort()
			s.quit()
			return
		}
		err = fmt.Errorf("that session is in the worktree %s, and going there would end the jobs here. Stop them first", other.Worktree)
	}
	s.draft.restoreRefused(messages.Text(command), err)
	s.typeahead.abort()
}

func (s *sessions) close(session *zettcode.Session, then func()) {
	s.ui.background(func(context.Context) func() {
		if session != nil {
			session.Close()
		}
		return then
	})
}

func (s *sessions) resume(id string) error {
	if id != "" {
		s.open(id, "")
	} else {
		s.list("", false)
	}
	return nil
}

// pick opens the list, and calls then once the session to work in is settled.
func (s *sessions) pick(then func()) {
	s.afterPick = then
	s.list("", false)
}

func (s *sessions) endPick() {
	if then := s.afterPick; then != nil {
		s.afterPick = nil
		then()
	}
}

func (s *sessions) list(query string, withHeadless bool) {
	l := &sessionList{sessions: s, withHeadless: withHeadless, List: panel.List{Title: "Resume", Empty: "Looking…", Cancel: s.endPick}}
	l.Search = func(string) { l.refresh(func() {}) }
	l.Paste(query)
	s.ui.openPanel(&l.List)
}

// sessionList is the panel of /resume.
type sessionList struct {
	panel.List
	sessions *sessions
	search   latestTask
	// Without withHeadless, one last row stands for all headless runs.
	withHeadless bool
}

func (l *sessionList) refresh(then func()) {
	s := l.sessions
	filter := zettcode.SessionFilter{Query: l.Query(), Limit: sessionsListed, Interactive: !l.withHeadless, Worktrees: true}
	hides := false
	l.search.replace(fetch(s.ui, func(ctx context.Context) ([]messages.SessionInfo, error) {
		all, err := s.client.Sessions(ctx, zettcode.SessionFilter{Query: filter.Query, Limit: filter.Limit, Worktrees: true})
		hides = filter.Interactive && slices.ContainsFunc(all, func(info messages.SessionInfo) bool { return info.Headless })
		if hides {
			return s.client.Sessions(ctx, filter)
		}
		return all, err
	}, func(found []messages.SessionInfo, err error) {
		s.ui.report(err)
		l.show(found, hides)
		then()
	}))
}

func (l *sessionList) show(found []messages.SessionInfo, hidesHeadless bool) {
	items := make([]panel.Item, len(found))
	for i, info := range found {
		items[i] = l.item(info)
	}
	if hidesHeadless {
		items = append(items, panel.Item{Label: "Headless runs…", Detail: "from zettcode run", PickVerb: "lists them too", Pick: func() { l.sessions.list(l.Query(), true) }})
	}
	l.Empty, l.About = "No sessions in this workspace yet", ""
	if len(found) == sessionsListed {
		l.About = fmt.Sprintf("These are the latest %d. A search also finds older ones.", sessionsListed)
	}
	l.SetItems(items)
}

func (l *sessionList) item(info messages.SessionInfo) panel.Item {
	item := panel.Item{
		Label: cmp.Or(plain.Line(info.Name(), 120), "No prompt yet"), Detail: plain.Line(info.Match, 200), Note: age(time.Since(info.Updated)),
		Current: info.ID == l.sessions.chat.session.ID(),
	}
	if info.Headless {
		item.Note = "headless · " + item.Note
	}
	if name, ok := l.sessions.client.WorktreeOf(info); ok {
		item.Note = name + " · " + item.Note
	}
	if !item.Current {
		item.Pick, item.Remove = func() { l.sessions.open(info.ID, "") }, func() { l.delete(info.ID) }
	}
	return item
}

// delete holds input until the row is gone, so that no key can pick it.
func (l *sessionList) delete(id string) {
	s := l.sessions
	s.typeahead.hold("deleting the session", nil)
	fetch(s.ui, func(ctx context.Context) (bool, error) { return true, s.client.DeleteSession(ctx, id) }, func(_ bool, err error) {
		s.ui.report(err)
		l.refresh(s.typeahead.release)
	})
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
