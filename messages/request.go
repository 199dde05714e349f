package messages

import (
	"errors"
	"fmt"
	"slices"
)

// Approval asks whether a tool call may run.
type Approval struct {
	// ID names the request in a [Response].
	ID     string `json:"id"`
	CallID string `json:"call_id"`
	Tool   string `json:"tool"`
	// Command is exactly what will run. It is empty when the call is not a command.
	Command string `json:"command,omitempty"`
	// Job means that Command is typed into that job. [AllowCommand] is then not on offer, and counts as [Allow].
	Job int `json:"job,omitempty"`
	// Path is the first of the call's files that needs approval. It is empty if none does.
	Path string `json:"path,omitempty"`
	// Diff is the change to a file, as a unified diff, if the tool can tell it beforehand.
	Diff string `json:"diff,omitempty"`
	// Host is where the call, or the command that is running, wants to connect. An answer holds for the session's later connections too.
	Host string `json:"host,omitempty"`
	// URL is what the call wants to fetch there. Host is the private address that it leads to, if that is the question.
	URL string `json:"url,omitempty"`
	// Agent describes the subagent that asks, if one does.
	Agent string `json:"agent,omitempty"`
	// Reason says why the call needs approval, or what it can reach.
	Reason string `json:"reason"`
	// Repeatable means that [AllowRun] and [AllowCommand] are on offer. Otherwise they count as [Allow].
	Repeatable bool `json:"repeatable"`
	// WithoutUndo means that a rewind could not take the command back. A yes accepts that for the session's later commands too.
	WithoutUndo bool `json:"without_undo,omitempty"`
	// Rules are what [AllowAlways] would save. Without any it is not on offer, and counts as [Allow].
	Rules []string `json:"rules,omitempty"`
}

// Decision answers an [Approval]. Its zero value denies.
type Decision int

// The answers to an approval. In JSON they are "deny", "allow", "allow_run", "allow_command" and "allow_always".
const (
	Deny Decision = iota
	// Allow lets this call run.
	Allow
	// AllowRun also lets the remaining commands of this run go ahead.
	AllowRun
	// AllowCommand also remembers this exact command until the session is closed.
	AllowCommand
	// AllowAlways also saves the approval's Rules for this workspace.
	AllowAlways
)

var decisionNames = [...]string{Deny: "deny", Allow: "allow", AllowRun: "allow_run", AllowCommand: "allow_command", AllowAlways: "allow_always"}

// MarshalText returns the decision's name, or an error if it is none of the constants.
func (d Decision) MarshalText() ([]byte, error) {
	if d < 0 || int(d) >= len(decisionNames) {
		return nil, fmt.Errorf("unknown decision %d. Use one of the constants of package messages", d)
	}
	return []byte(decisionNames[d]), nil
}

// UnmarshalText reads a decision's name.
func (d *Decision) UnmarshalText(text []byte) error {
	i := slices.Index(decisionNames[:], string(text))
	if i < 0 {
		return fmt.Errorf("unknown decision %.40q. Try one of: %q", text, decisionNames)
	}
	*d = Decision(i)
	return nil
}

// Grants are what the user has approved ahead.
type Grants struct {
	// RestOfRun covers every ordinary command until the run ends.
	RestOfRun bool `json:"rest_of_run"`
	// Commands are exact commands, which stay approved until the session is closed.
	Commands []string `json:"commands,omitempty"`
	// Hosts stay approved as long.
	Hosts []string `json:"hosts,omitempty"`
	// WithoutUndo means that the user knows, for as long, that commands cannot be undone.
	WithoutUndo bool `json:"without_undo,omitempty"`
}

// Question is something that the model asks the user.
type Question struct {
	// ID names the request in a [Response].
	ID            string   `json:"id"`
	CallID        string   `json:"call_id"`
	Text          string   `json:"text"`
	Options       []string `json:"options,omitempty"`
	AllowMultiple bool     `json:"allow_multiple,omitempty"`
	// Number counts from 1 to Total, among the questions of one reply.
	Number int `json:"number"`
	Total  int `json:"total"`
}

// Answer is the chosen options followed by the user's own words. An empty one cancels the question.
type Answer []string

// Response answers the [Approval] or the [Question] with its ID.
type Response struct {
	ID string `json:"id"`
	// Decision is for an approval, and Answer for a question.
	Decision Decision `json:"decision"`
	Answer   Answer   `json:"answer,omitempty"`
	// Reason tells the model why an approval is denied, or what to do instead.
	Reason string `json:"reason,omitempty"`
}

// Resolution says how a request ended.
type Resolution string

// The ends of a request. All but the first deny an approval and cancel a question.
const (
	Answered Resolution = "answered"
	// Unattended means that nobody was there to answer.
	Unattended Resolution = "unattended"
	// Withdrawn means that the call no longer waits, as after a cancel.
	Withdrawn Resolution = "withdrawn"
)

// Responder takes responses. A session of the SDK is one.
type Responder interface{ Respond(Response) error }

// Bind returns the event with its Answer method leading to a responder. A session does this for its readers.
// Other events come back as they are.
func Bind(event Event, to Responder) Event {
	switch request := event.(type) {
	case ApprovalRequested:
		request.responder = to
		return request
	case QuestionAsked:
		request.responder = to
		return request
	}
	return event
}

// Answer is short for the session's Respond with this request's ID. The first answer counts.
func (e ApprovalRequested) Answer(decision Decision) error {
	return respond(e.responder, Response{ID: e.ID, Decision: decision})
}

// Answer is short for the session's Respond with this request's ID. The first answer counts.
func (e QuestionAsked) Answer(answer Answer) error {
	return respond(e.responder, Response{ID: e.ID, Answer: answer})
}

func respond(to Responder, response Response) error {
	if to == nil {
		return errors.New("this event did not come straight from a session. Answer it with Session.Respond")
	}
	return to.Respond(response)
}
