package messages

// Approval asks whether a tool call may run.
type Approval struct {
	CallID string `json:"call_id"`
	Tool   string `json:"tool"`
	// Command is exactly what will run. It is empty when the call is not a command.
	Command string `json:"command,omitempty"`
	// Path is the file that the call would read or change. It is empty for a command.
	Path string `json:"path,omitempty"`
	// Agent describes the subagent that asks, if one does.
	Agent string `json:"agent,omitempty"`
	// Reason is one sentence on why the call needs approval or what it can reach.
	Reason string `json:"reason"`
	// Repeatable means that [AllowRun] and [AllowCommand] are on offer. Otherwise they count as [Allow].
	Repeatable bool `json:"repeatable"`
}

// Decision answers an [Approval]. Its zero value denies.
type Decision int

// The answers to an approval.
const (
	Deny Decision = iota
	// Allow lets this call run.
	Allow
	// AllowRun also lets the remaining commands of this run go ahead.
	AllowRun
	// AllowCommand also remembers this exact command until the session is closed.
	AllowCommand
)

// Question is something that the model asks the user.
type Question struct {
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
