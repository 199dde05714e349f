package providers

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/messages"
)

// callMarkup is how the chat templates of open models write a tool call, which their server should parse.
var callMarkup = [...]struct{ open, close string }{
	{"<tool_call>", "</tool_call>"},
	{"<function=", "</function>"},
	{"<function_calls>", "</function_calls>"},
	{"<minimax:tool_call>", "</minimax:tool_call>"},
	{"<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"},
	{"<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"},
	{"[TOOL_CALLS]", "}"},
}

// endsInUnparsedCall reports whether the model wrote a tool call as text, where it does nothing. The markup must end the
// answer, and be all of it or name one of the request's tools. As code, or copied from the conversation, it is a quote.
func endsInUnparsedCall(answer string, request Request) bool {
	answer = strings.TrimSpace(answer)
	if answer == "" || !strings.ContainsAny(answer[len(answer)-1:], ">}]") {
		return false
	}
	for _, markup := range callMarkup {
		at := strings.LastIndex(answer, markup.open)
		if at < 0 || opensQuote(answer[:at]) {
			continue
		}
		call := answer[at+len(markup.open):]
		whole := strings.HasSuffix(call, markup.close) || json.Valid([]byte(call))
		namesTool := slices.ContainsFunc(request.Tools, func(tool messages.ToolSpec) bool { return strings.Contains(call, tool.Name) })
		if whole && (at == 0 || namesTool) {
			return !slices.ContainsFunc(request.Messages, func(m *messages.Message) bool {
				return m.Role != messages.RoleAssistant && strings.Contains(m.Text(), answer[at:])
			})
		}
	}
	return false
}

// opensQuote reports whether Markdown shows what follows the text as code or as a quotation.
func opensQuote(text string) bool {
	line := text[strings.LastIndexByte(text, '\n')+1:]
	return strings.Count(text, "`")%2 == 1 || strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t") || strings.HasPrefix(line, ">")
}
