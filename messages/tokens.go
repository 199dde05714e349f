package messages

import "unicode/utf8"

// EstimateTokens guesses how many tokens a text takes: four ASCII characters
// make one, and any other character, as in Chinese, makes one by itself.
func EstimateTokens(text string) int {
	ascii, other := 0, 0
	for i := range len(text) {
		switch {
		case text[i] < utf8.RuneSelf:
			ascii++
		case utf8.RuneStart(text[i]):
			other++
		}
	}
	return (ascii+3)/4 + other
}

// Tokens estimates the message's size in a request.
func (m *Message) Tokens() int {
	const framing, pixelsPerToken, largestImage = 4, 750, 1600
	tokens := framing
	for _, part := range m.Parts {
		switch part.Kind {
		case PartText, PartReasoning:
			tokens += EstimateTokens(part.Text)
		case PartImage:
			tokens += min(part.Image.Width*part.Image.Height/pixelsPerToken+1, largestImage)
		case PartCall:
			tokens += framing + EstimateTokens(part.Call.Name) + EstimateTokens(string(part.Call.Arguments))
		}
	}
	return tokens
}

// Tokens estimates the tool's size in a request.
func (t ToolSpec) Tokens() int {
	return EstimateTokens(t.Name) + EstimateTokens(t.Description) + EstimateTokens(string(t.Schema)) + EstimateTokens(t.Grammar)
}
