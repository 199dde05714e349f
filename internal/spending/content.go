package spending

import (
	"slices"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// category is what tells one share from another.
type category struct {
	kind messages.CostKind
	tool string
}

// piece is a part of a request or a reply, with an estimate of its size.
type piece struct {
	category
	tokens int
}

// tally sums tokens and cost by category. There are few, so it is a list.
type tally []messages.CostShare

func (t *tally) add(c category, tokens int, cost float64) {
	at := slices.IndexFunc(*t, func(s messages.CostShare) bool { return s.Kind == c.kind && s.Tool == c.tool })
	if at < 0 {
		at, *t = len(*t), append(*t, messages.CostShare{Kind: c.kind, Tool: c.tool})
	}
	(*t)[at].Tokens += tokens
	(*t)[at].Cost += cost
}

func (t tally) pieces() []piece {
	pieces := make([]piece, len(t))
	for i, sum := range t {
		pieces[i] = piece{category{sum.Kind, sum.Tool}, sum.Tokens}
	}
	return pieces
}

// spread divides counted tokens in proportion to the estimates, and loses none to rounding.
func (t *tally) spread(pieces []piece, tokens int, price float64) {
	estimate := 0
	for _, p := range pieces {
		estimate += p.tokens
	}
	for _, p := range pieces {
		if p.tokens == 0 {
			continue
		}
		part := int(int64(tokens) * int64(p.tokens) / int64(estimate))
		tokens, estimate = tokens-part, estimate-p.tokens
		if part > 0 {
			t.add(p.category, part, float64(part)*price)
		}
	}
	if tokens > 0 {
		t.add(category{kind: messages.CostUnknown}, tokens, float64(tokens)*price)
	}
}

// content is a conversation's latest request as pieces, in the order in which providers cache them.
type content struct {
	preamble *messages.Preamble
	messages []*messages.Message
	pieces   []piece
	// sums has the size of each category, and size that of all.
	sums tally
	size int
}

// follow takes the next request. It starts over unless that extends the last.
func (c *content) follow(preamble *messages.Preamble, request providers.Request) {
	known := len(c.messages)
	extends := known > 0 && known <= len(request.Messages) && c.messages[0] == request.Messages[0] && c.messages[known-1] == request.Messages[known-1]
	if !extends || c.preamble != preamble {
		*c = content{preamble: preamble}
		for _, tool := range request.Tools {
			c.add(piece{category{kind: messages.CostTools}, tool.Tokens()})
		}
		c.add(piece{category{kind: messages.CostInstructions}, messages.EstimateTokens(request.System)})
	}
	for _, message := range request.Messages[len(c.messages):] {
		c.add(piecesOf(message)...)
	}
	c.messages = request.Messages
}

func (c *content) add(pieces ...piece) {
	for _, p := range pieces {
		c.pieces, c.size = append(c.pieces, p), c.size+p.tokens
		c.sums.add(p.category, p.tokens, 0)
	}
}

// tail returns the end of the content that stands for so many of the counted tokens.
func (c *content) tail(tokens, counted int) []piece {
	if tokens >= counted {
		return c.without(nil)
	}
	var end tally
	rest := int((int64(c.size)*int64(tokens) + int64(counted) - 1) / int64(counted))
	for i := len(c.pieces) - 1; rest > 0; i-- {
		end.add(c.pieces[i].category, min(c.pieces[i].tokens, rest), 0)
		rest -= c.pieces[i].tokens
	}
	return end.pieces()
}

func (c *content) without(end []piece) []piece {
	sums := slices.Clone(c.sums)
	for _, p := range end {
		sums.add(p.category, -p.tokens, 0)
	}
	return sums.pieces()
}

func piecesOf(message *messages.Message) []piece {
	c := category{kind: messages.CostNotes}
	switch {
	case message.Role == messages.RoleAssistant:
		return replyPieces(message)
	case message.Result != nil:
		c = category{messages.CostResults, message.Result.Name}
	case message.Kind == messages.KindSummary:
		c.kind = messages.CostSummaries
	case message.IsRequest():
		c.kind = messages.CostPrompts
	}
	return []piece{{c, message.Tokens()}}
}

// replyPieces returns a reply's reasoning, text and calls.
func replyPieces(reply *messages.Message) []piece {
	const reasoning, text, calls = 0, 1, 2
	pieces := []piece{
		reasoning: {category: category{kind: messages.CostReasoning}},
		text:      {category: category{kind: messages.CostReplies}},
		calls:     {category: category{kind: messages.CostToolCalls}},
	}
	reasoned := false
	for _, part := range reply.Parts {
		switch part.Kind {
		case messages.PartReasoning:
			pieces[reasoning].tokens, reasoned = pieces[reasoning].tokens+part.Tokens(), true
		case messages.PartCall:
			pieces[calls].tokens += part.Tokens()
		default:
			pieces[text].tokens += part.Tokens()
		}
	}
	if reasoned && reply.Usage != nil {
		// Servers show only a summary of the reasoning, or nothing.
		pieces[reasoning].tokens = max(pieces[reasoning].tokens, reply.Usage.OutputTokens-pieces[text].tokens-pieces[calls].tokens)
	}
	return pieces
}

// output returns the pieces of a new reply, with the server's own count of the reasoning if it gave one.
func output(reply providers.Reply) []piece {
	pieces, total := replyPieces(reply.Message), reply.Message.Usage.OutputTokens
	if reply.ReasoningTokens == 0 || reply.ReasoningTokens > total {
		return pieces
	}
	var said tally
	said.spread(pieces[1:], total-reply.ReasoningTokens, 0)
	return append(said.pieces(), piece{pieces[0].category, reply.ReasoningTokens})
}
