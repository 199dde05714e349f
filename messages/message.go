// Package messages holds the values that every other package exchanges: the
// conversation, the events of a run and the requests that wait for a person.
// It is data only. The JSON names of [Message] are the format of the store.
package messages

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"
)

// Role says who a message comes from.
type Role string

// The roles of a conversation. The system prompt is not a message.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Kind marks a message that is not an ordinary prompt, reply or tool result.
type Kind string

// The kinds of special messages.
const (
	// KindSteering is a user message that was sent during a run.
	KindSteering Kind = "steering"
	// KindNote is a user message from the agent itself, such as a warning. People do not see it.
	KindNote Kind = "note"
	// KindShell is a user message with a command that the user ran, and its output.
	KindShell Kind = "shell"
	// KindAttachment is a user message with the content of a file that a prompt mentions.
	KindAttachment Kind = "attachment"
	// KindSummary is a user message that stands in for everything before it; see [Compaction].
	KindSummary Kind = "summary"
	// KindAborted is the start of a reply that was cancelled. Models do not see it.
	KindAborted Kind = "aborted"
)

// Message is one entry of a conversation. It is shared between goroutines and
// must not be changed once it is part of a history.
type Message struct {
	// Seq is the position in the session, from 1.
	Seq   int       `json:"seq,omitempty"`
	Time  time.Time `json:"time"`
	Role  Role      `json:"role"`
	Kind  Kind      `json:"kind,omitempty"`
	Parts []Part    `json:"parts,omitempty"`
	// Run is the id of the run that added the message.
	Run string `json:"run,omitempty"`
	// Aside marks the messages of a side question, which later requests leave out.
	Aside bool `json:"aside,omitempty"`
	// From is set on a prompt that another session sent. Its first part is then a label for the model.
	From *Sender `json:"from,omitempty"`
	// AcceptsPlan marks the prompt that ended plan mode.
	AcceptsPlan bool `json:"accepts_plan,omitempty"`
	// Withdraws is the Seq of a prompt that a hook blocked. Models see neither that nor this note.
	Withdraws int `json:"withdraws,omitempty"`

	// Choice is the session's model and effort at the time, which a resume goes on with. Tool results have none.
	Choice *ModelChoice `json:"choice,omitempty"`
	// Deny goes with Choice. It holds the deny rules that no file keeps, such as those of --deny, which a resume must not drop unasked.
	Deny []string `json:"deny,omitempty"`
	// Check goes with Choice too. It is set if the session's check is not the one of the settings.
	Check *SessionCheck `json:"session_check,omitempty"`
	// Origin identifies the API, endpoint and model that wrote a reply.
	// Reasoning and Replay data are sent back only there.
	Origin string `json:"origin,omitempty"`
	// Effort is the one at which a reply was asked for.
	Effort Effort `json:"effort,omitempty"`
	// Replay is data of the whole reply that only its origin's codec understands.
	Replay json.RawMessage `json:"replay,omitempty"`
	// Usage is the provider's count for the request that gave this reply.
	Usage *Usage `json:"usage,omitempty"`

	// Result is set on tool messages and on those of [KindShell] and [KindAttachment].
	Result *ToolResult `json:"result,omitempty"`
	// Compaction is set on messages of [KindSummary].
	Compaction *Compaction `json:"compaction,omitempty"`
	// Bearings are all that the model has been told from here on: with the first reply, a summary or a note of a change.
	Bearings *Bearings `json:"bearings,omitempty"`
	// Preamble, on a reply, is that of its request and of those that follow. On a note, it is what holds after
	// the changes that the note tells of. Events leave it out.
	Preamble *Preamble `json:"preamble,omitempty"`
}

// ModelChoice is a model and an effort, as they are stored.
type ModelChoice struct {
	// Name is what the model was selected by, and Model its id.
	Name  string `json:"name"`
	Model string `json:"model"`
	// Endpoint is a digest of the address. It is empty for a caller's own provider.
	Endpoint string `json:"endpoint,omitempty"`
	Effort   Effort `json:"effort"`
}

// Compaction says what a summary replaces.
type Compaction struct {
	// KeepFrom is the Seq of the first message that stays as it is.
	KeepFrom int `json:"keep_from"`
	// Summary is the account of the replaced messages.
	Summary string `json:"summary"`
	// Requests are the user's words among the replaced messages, oldest first.
	Requests []string `json:"requests,omitempty"`
	Todos    []Todo   `json:"todos,omitempty"`
	// LastJob is the highest id of a job that the conversation has named.
	LastJob int `json:"last_job,omitempty"`
	// TokensBefore and TokensAfter estimate the size of a request.
	TokensBefore int `json:"tokens_before"`
	TokensAfter  int `json:"tokens_after"`
}

// PartKind says which field of a [Part] holds its content.
type PartKind string

// The kinds of parts.
const (
	PartText      PartKind = "text"
	PartReasoning PartKind = "reasoning"
	PartImage     PartKind = "image"
	PartCall      PartKind = "call"
)

// Part is one piece of a message. Parts keep the order in which they were written.
type Part struct {
	Kind  PartKind  `json:"kind"`
	Text  string    `json:"text,omitempty"`
	Image *Image    `json:"image,omitempty"`
	Call  *ToolCall `json:"call,omitempty"`
	// Written is what the user wrote, if the text is not all theirs: the line of a command, or their words with U+FFFC
	// in the place of each paste or piped text. Only an "@" in it attaches anything. Models do not see it.
	Written string `json:"written,omitempty"`
	// Replay is what the message's origin wants back with this part: a signature, an item id, encrypted reasoning.
	Replay json.RawMessage `json:"replay,omitempty"`
}

// Image is a PNG, JPEG, GIF or WebP file.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
	Width     int    `json:"width"`
	Height    int    `json:"height"`
}

// Text returns a text part.
func Text(text string) Part { return Part{Kind: PartText, Text: text} }

// Placeholder stands in [Part].Written for text that the user did not write.
const Placeholder = "\uFFFC"

// Verbatim returns a text part that is data, such as a log or a diff. No "@" in it attaches anything.
func Verbatim(text string) Part { return Text("").WithVerbatim(text) }

// WithVerbatim returns the text part with data behind it, as in [Verbatim].
func (p Part) WithVerbatim(text string) Part {
	p.Text, p.Written = p.Text+text, cmp.Or(p.Written, p.Text)+Placeholder
	return p
}

// ExpandedTo returns the part with the prompt that its text, the line of a command, stands for. Only the line attaches anything.
func (p Part) ExpandedTo(prompt string) Part {
	if prompt != p.Text {
		p.Text, p.Written = prompt, cmp.Or(p.Written, p.Text)
	}
	return p
}

// Picture returns an image part from the bytes of an image file, which are checked when the prompt is sent.
func Picture(data []byte) Part { return Part{Kind: PartImage, Image: &Image{Data: data}} }

// User returns a user message.
func User(parts ...Part) *Message { return &Message{Role: RoleUser, Parts: parts} }

// Text joins the message's text parts.
func (m *Message) Text() string { return m.join(PartText) }

// Written joins what the user wrote of each text part.
func (m *Message) Written() string {
	texts := make([]string, len(m.Parts))
	for i, part := range m.Parts {
		texts[i] = cmp.Or(part.Written, part.Text)
	}
	return strings.Join(texts, "\n")
}

// Said is Text without the label that tells the model where mail, a command's output or an attachment comes from.
func (m *Message) Said() string {
	if m.From != nil || m.IsUserCall() {
		return m.Parts[1].Text
	}
	return m.Text()
}

// Reasoning joins the message's reasoning parts.
func (m *Message) Reasoning() string { return m.join(PartReasoning) }

func (m *Message) join(kind PartKind) string {
	texts := make([]string, 0, 4)
	for _, part := range m.Parts {
		if part.Kind == kind {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "")
}

// Calls returns the tool calls of a reply, in order.
func (m *Message) Calls() []*ToolCall {
	var calls []*ToolCall
	for _, part := range m.Parts {
		if part.Kind == PartCall {
			calls = append(calls, part.Call)
		}
	}
	return calls
}

// IsRequest reports whether the message is a prompt or steering.
func (m *Message) IsRequest() bool {
	return m.Role == RoleUser && (m.Kind == "" || m.Kind == KindSteering)
}

// IsUserCall reports whether the message is the result of a call that the user asked for, which is then its Result.Command.
func (m *Message) IsUserCall() bool { return m.Kind == KindShell || m.Kind == KindAttachment }
