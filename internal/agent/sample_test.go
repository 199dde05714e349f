package agent_test

import (
	"testing"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/agent"
	"github.com/zettcode/zettcode/internal/models"
	"github.com/zettcode/zettcode/messages"
)

func TestOnlyTheSampleForAHostedModelIsPaddedForItsCache(t *testing.T) {
	for address, padded := range map[string]bool{"https://models.invalid/v1": true, "http://models.invalid/v1": false} {
		entry := config.Model{Model: "m", BaseURL: address, ContextWindow: 128_000, ReasoningEfforts: messages.Efforts()}
		request := agent.SampleRequest(models.Model{Model: entry}, new(config.Default()))
		tokens := request.Tokens()
		if tokens > 4096 != padded {
			t.Errorf("%s gets %d tokens", address, tokens)
		}
	}
}
