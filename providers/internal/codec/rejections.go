package codec

import (
	"slices"
	"strings"
)

// option is something that a request uses and could do without.
type option struct {
	name string
	// keywords are the lower-case words by which an error names the option.
	keywords []string
	// qualifiers, if set, are further words of which the error must hold one.
	qualifiers []string
	// instead names what takes the option's place, if anything does.
	instead string
	// oneOff means that the rejection says nothing about other requests.
	oneOff bool
	// quiet means that the user has nothing to learn from the rejection.
	quiet bool
	// lastResort means that it is also dropped for an error that names no option.
	lastResort bool
}

// outcome says how the request was sent after the option's rejection.
func (o option) outcome() string {
	if o.instead != "" {
		return "with " + o.instead
	}
	return "without that"
}

// omitted counts the first messages of a conversation whose reasoning or images the server has rejected.
type omitted struct{ reasoning, images int }

// rejections are what the next round of a request leaves out.
type rejections struct {
	rejected map[string]bool
	omitted  omitted
	dropped  []option
}

// dropRejected drops the first option that the error message names, and reports whether there was one.
func (r *rejections) dropRejected(message string, params *Params, history *encodedHistory) bool {
	message = strings.ToLower(message)
	mentions := func(keywords ...string) bool {
		return slices.ContainsFunc(keywords, func(keyword string) bool { return hasWords(message, keyword) })
	}
	var dropped option
	switch at := rejectedTool(message, params.Request.Tools); {
	case at >= 0:
		dropped = toolOption(params.Request.Tools[at])
		r.rejected[dropped.name] = true
	case history.hasReplay && !mentions("missing a", "expected `thinking`") &&
		mentions("signature", "thought_signature", "encrypted", "encrypted_content", "invalid_encrypted_content", "redacted_thinking",
			"cannot be modified", "reasoning_details", "required following item", "required 'reasoning' item", "item with id"):
		r.omitted.reasoning = len(history.messages)
		dropped = option{name: "its earlier reasoning", oneOff: true}
	case history.hasImages && mentions("image", "images", "image_url", "input_image", "vision", "multimodal"):
		r.omitted.images = len(history.messages)
		dropped = option{name: "an image in the conversation", oneOff: true}
	default:
		i := slices.IndexFunc(params.options, func(o option) bool {
			return mentions(o.keywords...) && (o.qualifiers == nil || mentions(o.qualifiers...))
		})
		if i < 0 {
			i = slices.IndexFunc(params.options, func(o option) bool { return o.lastResort })
		}
		if i < 0 {
			return false
		}
		dropped = params.options[i]
		r.rejected[dropped.name] = true
	}
	r.dropped = append(r.dropped, dropped)
	return true
}

// hasWords reports whether text holds the words, other than as part of a longer name.
func hasWords(text, words string) bool {
	inName := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '_' || 'a' <= text[i] && text[i] <= 'z')
	}
	for from := 0; ; from++ {
		i := strings.Index(text[from:], words)
		if i < 0 {
			return false
		}
		from += i
		if !inName(from-1) && !inName(from+len(words)) {
			return true
		}
	}
}
