package actors

import (
	"context"

	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/messages"
)

// suggestTitle names an untitled session after its first request.
func (s *session) suggestTitle(model Model, opening string) {
	if !s.options.Titles || s.titling || s.journal.info.Title != "" {
		return
	}
	s.titling = true
	spawnProvider(s.life, s.parent, func(ctx context.Context) (answer modelAnswered) {
		answer.reply, answer.err = model.title(ctx, opening)
		return answer
	}, func(answer modelAnswered) { s.post(titleSuggested{model.Name(), answer.reply, answer.err}) })
}

// takeTitle keeps a title that the user chose meanwhile. A session without one is shown by its first prompt, so a failure needs no report.
func (s *session) takeTitle(m titleSuggested) {
	title := s.journal.info.Title
	if title == "" && m.err == nil {
		title = cleanTitle(m.reply.Message.Text())
	}
	s.saveTitle(title, s.journal.stage(nil, m.model, m.reply.Usage), func(error) { s.publish(s.usage()) })
}

func (s *session) saveTitle(title string, change store.Change, then func(error)) {
	changed := title != change.Session.Title
	change.Session.Title = title
	s.saveMetadata(change, func(err error) {
		if err == nil && changed {
			s.publish(messages.Titled{Title: title})
		}
		then(err)
	})
}
