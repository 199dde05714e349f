package providers_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

func badRequest(message string) scripted.Reply {
	return scripted.Reply{Err: &providers.Error{Kind: providers.KindBadRequest, Message: message}}
}

func TestOverflowsAreKnownWithTheWindowThatTheyState(t *testing.T) {
	forEachAPI(t, func(t *testing.T, api string) {
		for message, window := range map[string]int{
			"invalid params, context window exceeds limit (2013)":                                    0,
			"Prompt exceeds max length":                                                              0,
			"prompt too long; exceeded max context length by 5000 tokens":                            0,
			"request_too_large: the body exceeds the limit of 33554432 bytes":                        0,
			"prompt token count of 140000 exceeds the limit of 128000":                               128_000,
			"The input (140000 tokens) is longer than the model's context length (131072 tokens).":   131_072,
			"This model's maximum context length is 32,768 tokens. However, you requested 40000.":    32_768,
			"prompt is too long: 3333404 tokens > 200000 maximum":                                    200_000,
			"request (9009 tokens) exceeds the available context size (8192 tokens)":                 8192,
			"Prompt contains 140000 tokens, too large for model with 131072 maximum context length":  131_072,
			"The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)": 1_048_575,
			"Range of input length should be [1, 30720]":                                             30_720,
		} {
			p, _ := served(t, api, badRequest(message))
			got := failure(t, call(t, p, providers.Request{Tools: someTools}).err)
			equal(t, fmt.Sprint(message, got.Kind, got.Window), fmt.Sprint(message, providers.KindOverflow, window))
		}
	})
}

func TestUnknownWordsAboutTokensMayBeAnOverflow(t *testing.T) {
	forEachAPI(t, func(t *testing.T, api string) {
		for _, c := range []struct {
			message string
			words   int
			want    bool
		}{
			{"We cannot take that many tokens", 10_000, true},
			{"CONTEXT_FULL", 10_000, true},
			{"We cannot take that many tokens", 100, false},
			{"Unexpected token } in JSON", 10_000, false},
			{"max_completion_tokens is too high", 10_000, false},
			{"Invalid schema for function 'find': In context=('properties', 'q'), 'items' is missing", 10_000, false},
			{"Invalid 'tools[9].name': mcp__context7__resolve is too long", 10_000, false},
			{"context_management: Extra inputs are not permitted", 10_000, false},
			{"The token has expired", 10_000, false},
			{"No such deployment", 10_000, false},
		} {
			p, _ := served(t, api, badRequest(c.message))
			got := failure(t, call(t, p, providers.Request{Tools: someTools, Messages: messageList{user(strings.Repeat("word ", c.words))}}).err)
			equal(t, fmt.Sprint(c, got.Kind, got.MaybeOverflow), fmt.Sprint(c, providers.KindBadRequest, c.want))
		}
	})
}
