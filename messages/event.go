package messages

import (
	"fmt"
	"time"

	"github.com/zettcode/zettcode/internal/plain"
)

// Event is something that happened in a session. Switch on its type.
// Events are data: [MarshalEvent] and [UnmarshalEvent] carry them through JSON.
type Event interface {
	// Type is the event's name in JSON output.
	Type() string
	Metadata() Meta
}

// Meta is part of every event. A session fills it in.
type Meta struct {
	// Session is the id of the session.
	Session string `json:"session"`
	// Run is the id of the run that the event belongs to. It is empty between runs, and for messages that were stored without one.
	Run string `json:"run,omitempty"`
	// Seq numbers the events that one reader gets: from 1, in order and without gaps.
	Seq int `json:"seq"`
}

// Metadata returns m.
func (m Meta) Metadata() Meta { return m }

// RunKind says what a run was started for.
type RunKind string

// The kinds of runs.
const (
	RunPrompt     RunKind = "prompt"
	RunAside      RunKind = "aside"
	RunShell      RunKind = "shell"
	RunCompaction RunKind = "compaction"
	RunReview     RunKind = "review"
)

// RunStarted opens a run, and exactly one [Finished] closes it. Neither is replayed.
type RunStarted struct {
	Meta `json:"meta"`
	Kind RunKind `json:"kind"`
}

// Prompted reports a stored prompt, steering message or side question.
type Prompted struct {
	Meta    `json:"meta"`
	Message *Message `json:"message"`
}

// TextDelta continues the text of the reply in flight.
type TextDelta struct {
	Meta `json:"meta"`
	Text string `json:"text"`
}

// ReasoningDelta continues the reasoning of the reply in flight.
type ReasoningDelta struct {
	Meta `json:"meta"`
	Text string `json:"text"`
}

// Retrying withdraws the deltas of the reply in flight. The request is sent again after Wait.
type Retrying struct {
	Meta        `json:"meta"`
	Attempt     int           `json:"attempt"`
	MaxAttempts int           `json:"max_attempts"`
	Wait        time.Duration `json:"wait_ns"`
	Reason      string        `json:"reason"`
}

// Text tells the user of the retry.
func (e Retrying) Text() string {
	return fmt.Sprintf("%s\nRetrying in %v (%d of %d).", e.Reason, e.Wait.Round(100*time.Millisecond), e.Attempt, e.MaxAttempts)
}

// FellBack says that a run goes on with its fallback model, and withdraws the deltas of the reply in flight. It is not replayed.
type FellBack struct {
	Meta `json:"meta"`
	Fallback
}

// Streamed says that the reply in flight has no more deltas, so a reader need not wait for the store to show its end. It is not replayed.
type Streamed struct {
	Meta `json:"meta"`
}

// Replied closes the reply in flight, once it is stored.
type Replied struct {
	Meta    `json:"meta"`
	Message *Message `json:"message"`
}

// ToolStarted reports a call of the last reply. All calls of a reply are
// reported at once, also those that wait for another call or for approval.
type ToolStarted struct {
	Meta `json:"meta"`
	Call *ToolCall `json:"call"`
}

// ToolProgress replaces the live output of a call.
type ToolProgress struct {
	Meta   `json:"meta"`
	CallID string `json:"call_id"`
	// Tail is the last few kilobytes of the output.
	Tail string `json:"tail"`
}

// ToolFinished reports a stored result. Every [ToolStarted] gets one.
type ToolFinished struct {
	Meta `json:"meta"`
	*ToolResult
	// Text is what the model was told.
	Text string `json:"text"`
}

// ApprovalRequested reports a call that waits for a decision. A session has one such request open at a time.
type ApprovalRequested struct {
	Meta `json:"meta"`
	Approval
	responder Responder
}

// QuestionAsked reports a question that waits for an answer.
type QuestionAsked struct {
	Meta `json:"meta"`
	Question
	responder Responder
}

// RequestResolved closes an [ApprovalRequested] or a [QuestionAsked]. Each gets exactly one.
type RequestResolved struct {
	Meta `json:"meta"`
	Response
	Resolution Resolution `json:"resolution"`
}

// GrantsChanged reports what is now approved ahead. A replay has one if anything is.
type GrantsChanged struct {
	Meta `json:"meta"`
	Grants
}

// SteeringQueued reports a message that waits for the model's next request.
type SteeringQueued struct {
	Meta    `json:"meta"`
	Message *Message `json:"message"`
}

// SteeringTaken reports that the oldest Count waiting messages have joined the conversation.
type SteeringTaken struct {
	Meta  `json:"meta"`
	Count int `json:"count"`
}

// SteeringWithdrawn reports that the user has taken a waiting message back. Index counts from the oldest, which is 0.
type SteeringWithdrawn struct {
	Meta  `json:"meta"`
	Index int `json:"index"`
}

// AsidesChanged reports the side questions that now wait for the run to end, the oldest first.
type AsidesChanged struct {
	Meta    `json:"meta"`
	Waiting []*Message `json:"waiting"`
}

// UsageUpdated follows every model call that the provider counted, and ends a replay.
type UsageUpdated struct {
	Meta `json:"meta"`
	// Session is the sum over the session's life.
	Session Usage `json:"session"`
	// ContextTokens is the provider's count for the conversation's latest request, or zero when there is none.
	ContextTokens int `json:"context_tokens"`
}

// Compacting reports that the older part of the conversation is being summarised.
type Compacting struct {
	Meta `json:"meta"`
}

// Compacted reports a stored summary.
type Compacted struct {
	Meta `json:"meta"`
	*Compaction
}

// Text tells the user of the compaction.
func (e Compacted) Text() string {
	return fmt.Sprintf("Compacted the conversation from %s to %s tokens.", plain.Tokens(e.TokensBefore), plain.Tokens(e.TokensAfter))
}

// SubagentUpdated reports how a call of the task tool is getting on. It is not replayed.
type SubagentUpdated struct {
	Meta      `json:"meta"`
	CallID    string `json:"call_id"`
	SessionID string `json:"session_id"`
	// Queued means that it waits for other subagents to end.
	Queued bool `json:"queued"`
	// Worker names the machine that it works on, if not this one.
	Worker string `json:"worker,omitempty"`
	// Activity is its latest action, and Calls the number of them.
	Activity string `json:"activity"`
	Calls    int    `json:"calls"`
	Usage    Usage  `json:"usage"`
}

// SettingsChanged reports the session's model, effort and permission level. Every replay has one.
type SettingsChanged struct {
	Meta `json:"meta"`
	Settings
}

// PlanChanged reports that plan mode was switched. A replay has one if it is on.
type PlanChanged struct {
	Meta `json:"meta"`
	On   bool `json:"on"`
}

// Rewound withdraws every event so far. The conversation as it is now is replayed after it.
type Rewound struct {
	Meta `json:"meta"`
}

// Titled reports the session's new title. A replay has one if there is a title.
type Titled struct {
	Meta  `json:"meta"`
	Title string `json:"title"`
}

// Notice is a sentence for the user that does not end the run.
type Notice struct {
	Meta `json:"meta"`
	Text string `json:"text"`
}

// Replayed separates the stored past from live events.
type Replayed struct {
	Meta `json:"meta"`
}

// InputAccepted is the reply to an [Input] that has taken effect. It comes before the events that the input causes.
type InputAccepted struct {
	Meta `json:"meta"`
	// ID is that of the input, and Line its line.
	ID   string `json:"id,omitempty"`
	Line int    `json:"line,omitempty"`
}

// InputRejected is the reply to an [Input] that has had no effect. The conversation goes on.
type InputRejected struct {
	Meta `json:"meta"`
	// ID is that of the input, and Line its line.
	ID   string    `json:"id,omitempty"`
	Line int       `json:"line,omitempty"`
	Code Rejection `json:"code"`
	// Error names the line, the cause and the fix.
	Error string `json:"error"`
}

// Finished closes a run.
type Finished struct {
	Meta `json:"meta"`
	Result
	// Err is a [*RunError], and nil exactly when Stop is [StopDone].
	Err error
}

func (RunStarted) Type() string        { return "run_started" }
func (Prompted) Type() string          { return "prompted" }
func (TextDelta) Type() string         { return "text_delta" }
func (ReasoningDelta) Type() string    { return "reasoning_delta" }
func (Retrying) Type() string          { return "retrying" }
func (FellBack) Type() string          { return "fell_back" }
func (Streamed) Type() string          { return "streamed" }
func (Replied) Type() string           { return "replied" }
func (ToolStarted) Type() string       { return "tool_started" }
func (ToolProgress) Type() string      { return "tool_progress" }
func (ToolFinished) Type() string      { return "tool_finished" }
func (ApprovalRequested) Type() string { return "approval_requested" }
func (QuestionAsked) Type() string     { return "question_asked" }
func (RequestResolved) Type() string   { return "request_resolved" }
func (GrantsChanged) Type() string     { return "grants" }
func (AsidesChanged) Type() string     { return "asides" }
func (SettingsChanged) Type() string   { return "settings" }
func (SteeringQueued) Type() string    { return "steering_queued" }
func (SteeringTaken) Type() string     { return "steering_taken" }
func (SteeringWithdrawn) Type() string { return "steering_withdrawn" }
func (UsageUpdated) Type() string      { return "usage" }
func (Compacting) Type() string        { return "compacting" }
func (Compacted) Type() string         { return "compacted" }
func (SubagentUpdated) Type() string   { return "subagent" }
func (PlanChanged) Type() string       { return "plan" }
func (Rewound) Type() string           { return "rewound" }
func (Titled) Type() string            { return "titled" }
func (Notice) Type() string            { return "notice" }
func (Replayed) Type() string          { return "replayed" }
func (InputAccepted) Type() string     { return "input_accepted" }
func (InputRejected) Type() string     { return "input_rejected" }
func (Finished) Type() string          { return "result" }
