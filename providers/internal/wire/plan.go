package wire

import (
	"slices"
	"strings"
)

// option is something that a request uses and could do without.
type option struct {
	name string
	// signs are the lower-case words by which a complaint blames the option.
	signs []string
	// passing means that the rejection says nothing about other requests.
	passing bool
	// quiet means that the user has nothing to learn from the rejection.
	quiet bool
}

// withheld counts the first messages of a conversation whose reasoning or images the server has rejected.
type withheld struct{ reasoning, images int }

// plan is what the next round of a request leaves out.
type plan struct {
	rejected map[string]bool
	withheld withheld
	conceded []option
}

// concede gives up the first thing that the complaint blames, and reports whether there was one.
func (p *plan) concede(complaint string, params *Params, history *history) bool {
	complaint = strings.ToLower(complaint)
	blames := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return hasWords(complaint, sign) })
	}
	var given option
	switch {
	case history.hasReplay && !blames("missing a", "expected `thinking`") &&
		blames("signature", "thought_signature", "encrypted", "encrypted_content", "invalid_encrypted_content", "redacted_thinking",
			"cannot be modified", "reasoning_details", "required following item", "required 'reasoning' item", "item with id"):
		p.withheld.reasoning = len(history.messages)
		given = option{name: "its earlier reasoning", passing: true}
	case history.hasImages && blames("image", "images", "image_url", "input_image", "vision", "multimodal"):
		p.withheld.images = len(history.messages)
		given = option{name: "an image in the conversation", passing: true}
	default:
		i := slices.IndexFunc(params.options, func(o option) bool { return blames(o.signs...) })
		if i < 0 {
			return false
		}
		given = params.options[i]
		p.rejected[given.name] = true
	}
	p.conceded = append(p.conceded, given)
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
