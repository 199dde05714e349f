package codec

import (
	"cmp"
	"strings"

	"github.com/segmentio/encoding/json"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// Draft is a reply while it arrives.
type Draft struct {
	// Stop is set once the server has said why the reply ends. Without it, the end of the stream is a cut.
	Stop   messages.Stop
	Usage  messages.Usage
	Replay json.RawMessage

	blocks []*Block
	// size grows with every piece of content, and never with a ping.
	size  int
	emit  func(messages.Event)
	begin func()
}

// Block is a part of a [Draft]: text, reasoning, or a call with its arguments.
type Block struct {
	Kind         messages.PartKind
	CallID, Name string
	Replay       json.RawMessage
	// FreeForm marks a call whose text is its argument "input", not JSON.
	FreeForm bool

	draft *Draft
	text  strings.Builder
}

// Open adds a block. One that stays empty is left out of the reply.
func (d *Draft) Open(kind messages.PartKind) *Block {
	block := &Block{Kind: kind, draft: d}
	d.blocks = append(d.blocks, block)
	return block
}

// Progress records n bytes of content, which shows that the model is at work.
func (d *Draft) Progress(n int) {
	if n > 0 && d.size == 0 {
		d.begin()
	}
	d.size += n
}

// Write adds to the block, and shows text and reasoning to the user.
func (b *Block) Write(text string) {
	if text == "" {
		return
	}
	b.draft.Progress(len(text))
	b.text.WriteString(text)
	switch b.Kind {
	case messages.PartText:
		b.draft.emit(messages.TextDelta{Text: text})
	case messages.PartReasoning:
		b.draft.emit(messages.ReasoningDelta{Text: text})
	}
}

// SetWhole takes the block's whole content, from a server that repeats it at the end or sent no deltas.
func (b *Block) SetWhole(whole string) {
	if rest, ok := strings.CutPrefix(whole, b.Text()); ok {
		b.Write(rest)
	} else if whole != "" && b.Kind == messages.PartCall {
		b.text.Reset()
		b.Write(whole)
	}
}

// Text returns the content so far.
func (b *Block) Text() string { return b.text.String() }

func (d *Draft) reply(origin string) providers.Reply {
	message := &messages.Message{Role: messages.RoleAssistant, Origin: origin, Replay: d.Replay}
	for i, block := range d.blocks {
		part := messages.Part{Kind: block.Kind, Replay: block.Replay}
		switch {
		case block.Text() == "" && block.Name == "" && block.CallID == "" && block.Replay == nil:
			continue
		case block.Kind == messages.PartCall:
			part.Call = &messages.ToolCall{ID: strings.Clone(block.CallID), Name: strings.Clone(block.Name), Arguments: json.RawMessage(block.Text())}
			// An input that the output limit has cut stays unusable, as cut JSON is.
			if block.FreeForm && (d.Stop != messages.StopLength || i < len(d.blocks)-1) {
				part.Call.Arguments = JSON(FreeFormArguments{Input: block.Text()})
			}
		default:
			part.Text = block.Text()
		}
		message.Parts = append(message.Parts, part)
	}
	return providers.Reply{Message: message, Stop: cmp.Or(d.Stop, messages.StopDone), Usage: d.Usage}
}

// FreeFormArguments are the arguments of a tool that has a grammar.
type FreeFormArguments struct {
	Input string `json:"input"`
}

// Arguments are a call's arguments, or a piece of them. Most servers send a string, and some the object itself.
type Arguments string

// UnmarshalJSON implements [json.Unmarshaler].
func (a *Arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(a))
	}
	*a = Arguments(data)
	return nil
}
