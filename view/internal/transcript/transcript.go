// Package transcript turns a session's events into the scrolling middle of the screen.
// Only what is visible is laid out, and it is kept until it changes.
package transcript

import (
	"slices"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/links"
	"github.com/zettcode/zettcode/view/internal/text"
)

// entry is one thing that happened. It comes in parts of bounded size, which are laid out one by one.
type entry interface {
	parts() int
	layout(part, width int) []text.Line
}

// fold is embedded by the entries that a click opens and closes.
type fold struct{ open bool }

func (f *fold) toggle() { f.open = !f.open }

func (f *fold) opened() bool { return f.open }

type foldable interface {
	toggle()
	opened() bool
}

// callEntry is an entry that shows tool calls.
type callEntry interface {
	foldable
	busy() bool
}

// slot is an entry in its place, with the parts that have been laid out.
type slot struct {
	entry
	// index counts from the session's first entry, also when that has been dropped.
	index int
	aside bool
	width int
	cache [][]text.Line
	// searched is how many parts are as the latest search saw them.
	searched int
}

func (s *slot) changed(fromPart int) { s.cache = s.cache[:min(fromPart, len(s.cache))] }

// Transcript is the entries of one session, and the reader's place in them.
type Transcript struct {
	// IsSubagent means that the first prompt is the main agent's, not the user's.
	IsSubagent bool
	// TopDown means that it is read from its start, as a diff is, and so a search goes down.
	TopDown bool
	// Links finds the links in answers, tool rows and notices. Without it there are none.
	Links *links.Finder

	limit   int
	slots   []*slot
	dropped int

	// The entries of the reply in flight, and the one that still takes deltas.
	reply         []*slot
	streaming     *slot
	subagentGroup *slot
	calls         map[string]openCall
	// approvals has the call of each open approval.
	approvals map[string]string
	aside     bool
	live      bool

	viewport
}

// openCall is where a call without a result is shown: in a row of its own, or in a group of subagents.
type openCall struct {
	*slot
	row    *toolRow
	status *messages.SubagentUpdated
}

// New returns a transcript that keeps limit entries, and more only while the oldest has not ended.
func New(limit int) *Transcript {
	return &Transcript{limit: max(limit, 1), calls: map[string]openCall{}, approvals: map[string]string{}}
}

// Fresh returns an empty transcript with the same limit and links.
func (t *Transcript) Fresh() *Transcript {
	fresh := New(t.limit)
	fresh.Links = t.Links
	return fresh
}

// Empty reports whether there is nothing to show.
func (t *Transcript) Empty() bool { return len(t.slots) == 0 }

// Clear empties the screen of all that has ended.
func (t *Transcript) Clear() {
	t.shrinkTo(0)
	t.viewport = viewport{}
}

func (t *Transcript) inFlight(s *slot) bool {
	calls, isCall := s.entry.(callEntry)
	return isCall && calls.busy() || slices.Contains(t.reply, s)
}

// shrinkTo drops the oldest entries, up to the first that has not ended.
func (t *Transcript) shrinkTo(size int) {
	for len(t.slots) > size && !t.inFlight(t.slots[0]) {
		if t.slots[0] == t.subagentGroup {
			t.subagentGroup = nil
		}
		t.slots[0] = nil
		t.slots, t.dropped = t.slots[1:], t.dropped+1
	}
}

func (t *Transcript) add(e entry) *slot {
	t.shrinkTo(t.limit - 1)
	s := &slot{entry: e, index: t.dropped + len(t.slots)}
	t.slots = append(t.slots, s)
	return s
}

// addToRun adds an entry that is tinted if the run is a side question.
func (t *Transcript) addToRun(e entry) *slot {
	s := t.add(e)
	s.aside = t.aside
	return s
}

// Notice adds a grey line.
func (t *Transcript) Notice(message string) { t.add(&notice{message: message, links: t.Links}) }

// Fail adds a line about something that went wrong.
func (t *Transcript) Fail(err error) {
	t.add(&notice{message: err.Error(), failed: true, links: t.Links})
}

// Apply shows an event of the session.
func (t *Transcript) Apply(event messages.Event) {
	switch event := event.(type) {
	case messages.Replayed:
		t.live = true
	case messages.RunStarted:
		t.aside = event.Kind == messages.RunAside
	case messages.Prompted:
		t.Links.Forget()
		t.endReply()
		t.aside = event.Message.Aside
		t.addToRun(newPrompt(event.Message, t.IsSubagent && event.Message.Seq == 1))
	case messages.ReasoningDelta:
		appendDelta(t, event.Text, func() *thinking { return newThinking(t.live) })
	case messages.TextDelta:
		appendDelta(t, event.Text, func() *answer { return newAnswer(t.Links) })
	case messages.Retrying:
		t.discardReply()
	case messages.FellBack:
		t.discardReply()
		t.Notice(event.Text())
	case messages.Replied:
		t.endReply()
	case messages.Finished:
		t.endReply()
		switch {
		case event.Stop == messages.StopCancelled:
			t.Notice("Stopped.")
		case event.Err != nil:
			t.Fail(event.Err)
		case event.Unverified:
			t.Notice("Nothing was run after the last change to the code.")
		}
	case messages.ToolStarted:
		t.calls[event.Call.ID] = t.addCall(event.Call)
	case messages.SubagentUpdated:
		t.updateCall(event.CallID, func(call openCall) { *call.status = event })
	case messages.ApprovalRequested:
		t.approvals[event.ID] = t.waitingCall(event.Approval)
		t.updateCall(t.approvals[event.ID], func(call openCall) { call.row.waits = true })
	case messages.RequestResolved:
		t.updateCall(t.approvals[event.ID], func(call openCall) {
			call.row.waits, call.row.denied = false, event.Decision == messages.Deny && event.Resolution != messages.Withdrawn
		})
		delete(t.approvals, event.ID)
	case messages.ToolProgress:
		t.updateCall(event.CallID, func(call openCall) { call.row.output = event.Tail })
	case messages.ToolFinished:
		t.Links.Forget()
		t.updateCall(event.CallID, func(call openCall) { call.row.finish(event) })
		delete(t.calls, event.CallID)
	case messages.Compacted:
		t.add(newSummary(event.Compaction))
	case messages.Notice:
		t.Notice(event.Text)
	}
}

// stream is an entry that deltas add to. Both methods return the first part that changed.
type stream interface {
	entry
	write(delta string) int
	end() int
}

func appendDelta[S stream](t *Transcript, delta string, start func() S) {
	if t.streaming != nil {
		if _, same := t.streaming.entry.(S); !same {
			t.endStream()
		}
	}
	if t.streaming == nil {
		t.streaming = t.addToRun(start())
		t.reply = append(t.reply, t.streaming)
	}
	t.invalidate(t.streaming, t.streaming.entry.(S).write(delta))
}

func (t *Transcript) endStream() {
	if t.streaming != nil {
		t.invalidate(t.streaming, t.streaming.entry.(stream).end())
		t.streaming = nil
	}
}

func (t *Transcript) endReply() {
	t.endStream()
	t.reply, t.subagentGroup = nil, nil
}

func (t *Transcript) discardReply() {
	for _, s := range t.reply {
		s.entry = new(answer)
		t.invalidate(s, 0)
	}
	t.reply, t.streaming = nil, nil
}

func (t *Transcript) addCall(call *messages.ToolCall) openCall {
	m := &subagentRow{toolRow: toolRow{action: call.Action, links: t.Links}}
	if call.Action.Kind != messages.ToolSubagent {
		return openCall{t.addToRun(&m.toolRow), &m.toolRow, &m.status}
	}
	if t.subagentGroup == nil {
		t.subagentGroup = t.addToRun(new(subagentGroup))
	}
	c := t.subagentGroup.entry.(*subagentGroup)
	c.subagents, c.rows = append(c.subagents, m), nil
	t.invalidate(t.subagentGroup, 0)
	return openCall{t.subagentGroup, &m.toolRow, &m.status}
}

// waitingCall returns the id of the call that an approval holds up, or nothing.
func (t *Transcript) waitingCall(approval messages.Approval) (id string) {
	switch {
	case approval.Host != "" && approval.URL == "":
		return "" // The command is running, and goes on without its host.
	case approval.Agent == "":
		return approval.CallID
	}
	// A subagent's call ids are its own, and may be the same as ours. So only its name tells which it is.
	for candidate, call := range t.calls {
		if action := call.row.action; action.Kind == messages.ToolSubagent && action.Subject == approval.Agent {
			if id != "" {
				return ""
			}
			id = candidate
		}
	}
	return id
}

func (t *Transcript) updateCall(id string, update func(openCall)) {
	if call, found := t.calls[id]; found {
		update(call)
		if c, ok := call.entry.(*subagentGroup); ok {
			c.rows = nil
		}
		t.invalidate(call.slot, 0)
	}
}

// invalidate follows a change of an entry's content, from one part on.
func (t *Transcript) invalidate(s *slot, fromPart int) {
	s.searched = min(s.searched, fromPart)
	t.dropLayout(s, fromPart)
}

// dropLayout drops the cached layout of an entry from one part on, of its heading, and of the gap behind it.
func (t *Transcript) dropLayout(s *slot, fromPart int) {
	s.changed(fromPart)
	if len(s.cache) > 0 {
		s.cache[0] = nil
	}
	if next := t.slotAt(s.index + 1); next != nil {
		next.changed(0)
	}
}

// slotAt returns the entry with an index, or nil if it has been dropped or is yet to come.
func (t *Transcript) slotAt(index int) *slot {
	if index < t.dropped || index >= t.dropped+len(t.slots) {
		return nil
	}
	return t.slots[index-t.dropped]
}

func isFolded(s *slot) bool {
	f, ok := s.entry.(foldable)
	return ok && !f.opened()
}

// setOpen opens or folds an entry, if it is one that folds.
func (t *Transcript) setOpen(s *slot, open bool) {
	if f, ok := s.entry.(foldable); ok && f.opened() != open {
		f.toggle()
		t.dropLayout(s, 0)
	}
}

// ToggleThinking opens or folds the latest reasoning.
func (t *Transcript) ToggleThinking() { toggleLatest[*thinking](t) }

// ToggleOutput opens or folds the output of the latest tool call.
func (t *Transcript) ToggleOutput() { toggleLatest[callEntry](t) }

func toggleLatest[F foldable](t *Transcript) {
	for _, s := range slices.Backward(t.slots) {
		if f, ok := s.entry.(F); ok {
			t.setOpen(s, !f.opened())
			return
		}
	}
}
