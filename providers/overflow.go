package providers

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

// saysOverflow reports whether an error's lower-case text is some server's way to say that the request does not fit.
func saysOverflow(text string) bool {
	return plain.ContainsOneOf(text, "context_length_exceeded", "context_window_exceeded", "exceed_context_size", "request_too_large", "max_prompt_tokens_exceeded",
		"prompt is too long", "prompt too long", "input is too long", "prompt exceeds max length", "range of input length should be",
		"exceeds the context window", "context window exceeds limit", "exceed context limit", "context size has been exceeded",
		"maximum context length", "maximum prompt length", "maximum allowed input length", "available context size", "configured context size",
		"reduce the length of the messages", "too large for model with", "exceeded model token limit",
		"greater than the context length", "longer than the model's context length") ||
		plain.ContainsOneOf(text, "input token count", "prompt token count") && strings.Contains(text, "exceeds")
}

// statedWindow returns the window that an overflow's lower-case text gives, or zero.
// Only a number after known words counts: others are the request's size, the excess or an error code.
func statedWindow(text string) int {
	const least = 512
	if !plain.ContainsOneOf(text, "token", "context", "length") {
		return 0
	}
	for _, lead := range [...]string{"maximum context length", "maximum prompt length", "maximum allowed input length", "model's context length",
		"available context size", "configured context size", "exceeds the limit", "model token limit", "tokens allowed", "tokens >",
		"too large for model with", "input length should be [1,"} {
		_, rest, _ := strings.Cut(text, lead)
		rest = strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(rest, " is"), " of"), " :(")
		after := strings.TrimLeft(rest, "0123456789,")
		number := strings.ReplaceAll(rest[:len(rest)-len(after)], ",", "")
		if tokens, err := strconv.Atoi(number); err == nil && tokens >= least {
			return tokens
		}
	}
	return 0
}

// mayBeOverflow reports whether a request of so many tokens may have been refused for its size, in words that are not known.
func (e *Error) mayBeOverflow(tokens int) bool {
	const large = 8000
	text := strings.ToLower(e.Detail)
	return e.Kind == KindBadRequest && tokens >= large && slices.Contains([]int{0, http.StatusBadRequest, http.StatusUnprocessableEntity}, e.Status) &&
		plain.ContainsOneOf(text, "token", "context") &&
		!plain.ContainsOneOf(text, "unexpected token", "invalid token", "special token", "access token", "api token", "context canceled", "context deadline",
			"budget_tokens", "was flagged", "_policy", "expired", "context_management", "schema", "tools[", "tools.") &&
		(plain.ContainsOneOf(text, "context", "input", "prompt") || !plain.ContainsOneOf(text, "max_tokens", "max_completion_tokens", "max_output_tokens"))
}
