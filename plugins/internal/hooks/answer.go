package hooks

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/messages"
)

// answer is the JSON that a hook prints in Claude Code's format.
type answer struct {
	Continue                                    *bool
	StopReason, SystemMessage, Decision, Reason string
	HookSpecificOutput                          struct {
		PermissionDecision, PermissionDecisionReason, AdditionalContext string
		UpdatedInput, UpdatedToolOutput, UpdatedMCPToolOutput           json.RawMessage
	}
	// printed is false if the output was plain text.
	printed bool
}

// answer keeps the valid fields of an object that has an error, so that a denial still counts.
func (o Outcome) answer() (a answer, err error) {
	if !strings.HasPrefix(o.Stdout, "{") || !strings.HasSuffix(o.Stdout, "}") {
		return a, nil
	}
	a.printed = true
	if err := json.Unmarshal([]byte(o.Stdout), &a); err != nil {
		return a, fmt.Errorf("its output is not the JSON of a decision: %w", err)
	}
	if decision := a.HookSpecificOutput.PermissionDecision; !slices.Contains([]string{"", "allow", "ask", "deny", "defer"}, decision) {
		return a, fmt.Errorf("its permissionDecision is %q. Try one of: allow, ask, deny", decision)
	}
	return a, nil
}

// action takes "defer", which leaves the call to someone else, as a question to the user.
func (a answer) action() messages.RuleAction {
	switch decision := a.HookSpecificOutput.PermissionDecision; {
	case decision == "ask" || decision == "defer":
		return messages.RuleAsk
	case decision == "allow" || a.Decision == "approve":
		return messages.RuleAllow
	}
	return ""
}

// updatedOutput returns the text of a result that the hook gives in the shape of a tool_response.
func (a answer) updatedOutput() (text string, ok bool) {
	for _, raw := range []json.RawMessage{a.HookSpecificOutput.UpdatedToolOutput, a.HookSpecificOutput.UpdatedMCPToolOutput} {
		switch output := gjson.ParseBytes(raw); {
		case output.Type == gjson.Null:
		case output.Get("stdout").Exists():
			return output.Get("stdout").Str + output.Get("stderr").Str, true
		case output.Get("file.content").Exists():
			return output.Get("file.content").Str, true
		case output.IsArray():
			var texts []string
			for _, block := range output.Get("#.text").Array() {
				texts = append(texts, block.Str)
			}
			return strings.Join(texts, "\n"), true
		default:
			return output.String(), true
		}
	}
	return "", false
}
