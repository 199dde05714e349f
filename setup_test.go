package zettcode

import (
	"strings"
	"testing"
	"time"

	"github.com/zettcode/zettcode/actors"
)

func TestANewDayLeavesTheSystemPromptAlone(t *testing.T) {
	session := &actors.Session{Created: time.Date(2020, 2, 3, 12, 0, 0, 0, time.UTC)}
	if prompt := systemPrompt("", actors.Place{}, session); !strings.Contains(prompt, "2020-02-03") {
		t.Error(prompt)
	}
}
