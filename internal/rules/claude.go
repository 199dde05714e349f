package rules

import (
	"errors"
	"strings"

	"github.com/zettcode/zettcode/internal/alias"
	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// Inapplicable is the error for a rule that is sound in Claude Code, and has nothing to apply to here. Its text is the reason.
type Inapplicable string

func (i Inapplicable) Error() string { return string(i) }

// FromClaude returns the rules that mean what one of Claude Code's does. Its error is [Inapplicable], or else names the fix.
// For a guard that Claude Code accepts and that could match nothing, it returns both what was meant and such an error.
func FromClaude(action messages.RuleAction, text string, anchors Anchors) ([]string, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "#") || strings.HasPrefix(text, "// ") {
		return nil, Inapplicable("it is a comment")
	}
	texts, err := convert(action, text, anchors)
	if _, known := errors.AsType[Inapplicable](err); known || action == messages.RuleAllow || err == nil && !lacksTool(text) {
		return texts, err
	}
	meant, accepted := repair(text)
	if !accepted {
		return nil, err
	}
	if texts, err = convert(action, meant, anchors); err != nil {
		return nil, Inapplicable("it names nothing that zettcode has")
	}
	return texts, Inapplicable("it is no rule as it is written, so " + plain.Line(meant, 80) + " takes its place")
}

func convert(action messages.RuleAction, text string, anchors Anchors) ([]string, error) {
	if name, pattern, wellFormed := split(text); wellFormed {
		forbids := action != messages.RuleAllow
		if reason := inapplicable(name, pattern, forbids); reason != "" {
			return nil, reason
		}
		name, pattern = translate(name, pattern, forbids)
		if text = name; pattern != "" {
			text += "(" + pattern + ")"
		}
	}
	if err := new(Set).Add(action, text); err != nil {
		return nil, err
	}
	return anchors.Apply(action, text), nil
}

func inapplicable(name, pattern string, forbids bool) Inapplicable {
	const (
		lacking    = "WebSearch PowerShell Cd LSP SlashCommand Monitor EnterPlanMode ExitPlanMode EnterWorktree ExitWorktree ToolSearch ListMcpResourcesTool ReadMcpResourceTool"
		parameters = "model isolation subagent_type run_in_background dangerouslyDisableSandbox"
	)
	parameter, _, hasColon := strings.Cut(pattern, ":")
	server, _, namesTool := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__")
	switch kind := kindOf(strings.ToLower(name)); {
	case plain.Listed(lacking, name):
		return Inapplicable("zettcode has no tool " + name)
	case hasColon && plain.Listed(parameters, parameter):
		return "a rule cannot match a parameter of a call here"
	case (kind == kindRead || kind == kindEdit) && strings.HasPrefix(pattern, "!"):
		return "a rule has no exceptions here, so the others hold in full"
	case forbids:
	case strings.Contains(name, "*") && (!strings.HasPrefix(name, "mcp__") || !namesTool || strings.Contains(server, "*")):
		return "Claude Code too allows a wildcard in a name only after mcp__SERVER__"
	case kind == kindCommand && (strings.ContainsAny(pattern, "\n\t") || strings.Contains(pattern, `\*`) || !isCommandPattern(unescape(pattern))):
		return "its pattern is not one line of shell syntax"
	}
	return ""
}

func translate(name, pattern string, forbids bool) (ourName, ourPattern string) {
	switch name {
	case "NotebookEdit", "NotebookRead":
		if name = strings.TrimPrefix(name, "Notebook"); pattern == "" {
			pattern = "*.ipynb"
		}
	case "Write":
		if pattern == "" {
			name = "write_file"
		}
	case "WebFetch":
		if pattern == "domain:*" {
			pattern = ""
		}
		if pattern == "" && forbids {
			name = "web_fetch" // and not the hosts of commands
		}
	case "Agent", "Task":
		if pattern == "general-purpose" {
			pattern = "coding"
		}
	}
	if forbids {
		name = alias.WithoutPlugin(name)
	}
	switch kind := kindOf(strings.ToLower(name)); {
	case pattern == "":
	case kind == kindCommand:
		// Claude Code matches text, so a pattern need not be a whole command.
		if pattern = unescape(pattern); !isCommandPattern(pattern) {
			pattern = textPattern + strings.TrimSuffix(pattern, ":*")
		}
	case (kind == kindRead || kind == kindEdit) && forbids:
		// A guard for one directory, such as secrets/**, holds for that name at any depth.
		if dir, ok := strings.CutSuffix(pattern, "/**"); ok && !strings.ContainsAny(dir, "/~$") && strings.Trim(dir, ".*") != "" && !isOnDrive(dir) {
			pattern = "**/" + pattern
		}
	case kind == kindTool && pattern == "*":
		pattern = ""
	}
	return name, pattern
}

// unescape undoes what Claude Code does to a command when it saves a rule.
func unescape(pattern string) string {
	return strings.NewReplacer(`\(`, "(", `\)`, ")", `\\`, `\`).Replace(pattern)
}

func isCommandPattern(pattern string) bool {
	return bash.Parse(strings.TrimSuffix(pattern, ":*")).Parsed
}

// Condition parses the "if" of a hook of Claude Code's, for [List.Concerns].
func Condition(text string) (List, error) {
	texts, err := FromClaude(messages.RuleAllow, alias.WithoutPlugin(text), Anchors{Relative: []string{"./"}, Slash: []string{"./"}})
	if err != nil {
		return nil, err
	}
	rule, err := Parse(texts[0])
	return List{rule}, err
}
