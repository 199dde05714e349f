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
	if reason == "" {
		return
	}
	word, _, _ := strings.Cut(strings.ToLower(reason), ":")
	// Servers write end_turn, end-turn and endTurn.
	switch strings.Join(strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune("_- ", r) }), "") {
	case "null", "none", "unspecified", "finishreasonunspecified":
		return
	case "stop", "stopped", "stopsequence", "stopword", "stopstringfound", "word", "end", "endturn", "endofturn", "endoftext", "endofsequence",
		"eos", "eostoken", "eosfound", "eot", "complete", "completed", "done", "finish", "finished", "normal", "success",
		"toolcalls", "toolcall", "tooluse", "functioncall", "functioncalls":
	case "length", "modellength", "maxlength", "limit", "tokenlimit", "maxtokens", "maxoutputtokens", "maxcompletiontokens", "maxpredictedtokensreached":
		d.Stop = messages.StopLength
	case "refusal", "contentfilter", "contentfiltered", "sensitive", "safety", "recitation", "blocklist", "prohibitedcontent", "spii", "guardrailintervened":
		d.Refuse(reason)
	case "error", "abort", "networkerror", "insufficientsystemresource", "modelcontextwindowexceeded":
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
