package codec

import (
	"cmp"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// End takes the server's reason for the reply's end. Proxies pass on other APIs' words, so one table serves all.
// A failure waits for the end of the stream, which may still bring the usage.
func (d *Draft) End(reason string) {
	word, _, _ := strings.Cut(strings.ToLower(reason), ":")
	switch word {
	case "", "null":
		return
	case "stop", "stop_sequence", "end", "end_turn", "eos", "eos_token", "complete", "completed", "done", "finish", "finished", "normal",
		"tool_calls", "tool_call", "tool_use", "function_call":
	case "length", "model_length", "max_tokens", "max_output_tokens":
		d.Stop = messages.StopLength
	case "refusal", "content_filter", "content_filtered", "sensitive", "safety", "recitation", "blocklist", "prohibited_content", "spii", "guardrail_intervened":
		d.Refuse(reason)
	case "error", "abort", "network_error", "insufficient_system_resource", "model_context_window_exceeded":
		d.serverError = APIError("the reply ended with " + word)
	default:
		d.unknownEnd = strings.Clone(reason)
	}
	d.Stop = cmp.Or(d.Stop, messages.StopDone)
}

// Refuse records that the reply is withheld, whatever end follows. The first reason is kept.
func (d *Draft) Refuse(reason string) { d.refusal = cmp.Or(d.refusal, strings.Clone(reason)) }

// endFailure returns the failure of a stream that was read to its end, if it has one.
func (p *provider) endFailure(d *Draft) error {
	switch {
	case d.refusal != "":
		return nil
	case d.unknownEnd != "":
		reason := p.quote(d.unknownEnd)
		return providers.Unusable("The server ended the reply with the reason \""+reason+"\".",
			"the server ended it with \""+reason+"\". If you call a tool, give its exact name and valid JSON arguments.")
	case d.serverError != nil:
		return d.serverError
	}
	return nil
}

// quote returns the server's words as one short line, with no secret and no control character.
func (p *provider) quote(text string) string {
	return plain.Visible(plain.Line(p.endpoint.Redact(text), 400))
}
