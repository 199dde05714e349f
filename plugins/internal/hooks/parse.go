package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/jsondoc"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/plugins/internal/source"
)

// The events of Claude Code that zettcode has too.
const (
	sessionStart    = "SessionStart"
	promptSubmit    = "UserPromptSubmit"
	preTool         = "PreToolUse"
	postTool        = "PostToolUse"
	postToolFailure = "PostToolUseFailure"
	stop            = "Stop"
	subagentStop    = "SubagentStop"
)

// Hook is a command in Claude Code's format.
type Hook struct {
	handler
	event, matcher string
	matches        func(name string) bool
	// only is its condition, parsed.
	only rules.List
}

// handler is one entry of a matcher's list.
type handler struct {
	Type, Command, If, Shell, OnFailure string
	// Args, if they are given, run Command without a shell.
	Args               []string
	Timeout            json.Number
	Async, AsyncRewake bool
}

// unused is the error for a hook that is valid but cannot run here. Its text is the reason.
type unused string

func (u unused) Error() string { return string(u) }

// ParseFile is [Parse] for the text of a hooks.json.
func ParseFile(path, text string, report *source.Report) ([]Hook, []error) {
	root, syntax := jsondoc.Parse(text)
	if syntax != nil {
		return nil, []error{fmt.Errorf("%s:%d: %s", path, syntax.Line, syntax.Message)}
	}
	report.Used(path, "hooks")
	for key := range root.All() {
		if !slices.Contains([]string{"hooks", "description", "$schema"}, key) {
			report.Unused(path, key, `only what stands under "hooks" counts`)
		}
	}
	return Parse(path, root.Field("hooks"), report)
}

// Parse returns the hooks in the value of a "hooks" key, and what is wrong with the broken ones. It reports those that cannot run here.
func Parse(path string, events jsondoc.Value, report *source.Report) (hooks []Hook, problems []error) {
	leaveOut := func(key string, at jsondoc.Value, err error) {
		if reason, ok := errors.AsType[unused](err); ok {
			report.Unused(path, key, string(reason))
		} else {
			problems = append(problems, fmt.Errorf("%s:%d: %s: %w", path, at.Line(), key, err))
		}
	}
	if !events.IsObject() && !events.IsNull() {
		leaveOut("hooks", events, errors.New(`must be an object, as in {"PreToolUse": […]}`))
		return nil, problems
	}
	for event, groups := range events.All() {
		key := "hooks." + event
		if err := checkEvent(event, groups); err != nil {
			leaveOut(key, groups, err)
			continue
		}
		for _, group := range groups.All() {
			shared, err := parseGroup(event, group)
			if err != nil {
				leaveOut(key, group, err)
				continue
			}
			for _, entry := range group.Field("hooks").All() {
				if hook, err := shared.with(entry); err != nil {
					leaveOut(strings.TrimSpace(key+" "+cmp.Or(hook.If, hook.matcher)), entry, err)
				} else {
					hooks = append(hooks, hook)
				}
			}
		}
	}
	return hooks, problems
}

func checkEvent(event string, groups jsondoc.Value) error {
	events := []string{sessionStart, promptSubmit, preTool, postTool, postToolFailure, stop, subagentStop}
	// These are real events of Claude Code, though they look like typos of ours.
	others := strings.Fields("Setup SessionEnd SubagentStart PostToolBatch UserPromptExpansion")
	switch hint := plain.Suggest(event, events); {
	case slices.Contains(events, event) && !groups.IsArray():
		return errors.New("must be a list. Put it in [ and ]")
	case slices.Contains(events, event):
		return nil
	case strings.HasPrefix(hint, "Did you mean") && !slices.Contains(others, event):
		return errors.New("unknown event. " + hint)
	}
	return unused("zettcode has no such event")
}

// parseGroup returns what the hooks under one matcher share.
func parseGroup(event string, group jsondoc.Value) (h Hook, err error) {
	matcher := group.Field("matcher")
	h.event, h.matcher = event, strings.TrimSpace(matcher.Str)
	switch {
	case !group.Field("hooks").IsArray():
		return h, errors.New(`each entry needs a list, as in {"matcher": "Bash", "hooks": [{"type": "command", "command": "…"}]}`)
	case matcher.Type != gjson.String && !matcher.IsNull():
		return h, errors.New(`a matcher must be text, such as "Edit|Write"`)
	case event == promptSubmit || event == stop || h.matcher == "*":
		h.matcher = ""
	}
	h.matches, err = parseMatcher(h.matcher)
	if err == nil && event == sessionStart && !h.matches("startup") && !h.matches("resume") {
		err = unused("here a session starts only by startup or resume, not by " + h.matcher)
	}
	return h, err
}

// parseMatcher reads plain names as a list, and anything else as a regular expression that may match a part.
func parseMatcher(matcher string) (matches func(name string) bool, err error) {
	if strings.ContainsFunc(matcher, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_- ,|", r)
	}) {
		expression, err := regexp.Compile(matcher)
		if err != nil {
			return nil, fmt.Errorf(`the matcher is no regular expression of RE2, which has no look-ahead (%w). Write names, as in "Edit|Write"`, err)
		}
		return expression.MatchString, nil
	}
	names := strings.FieldsFunc(matcher, func(r rune) bool { return strings.ContainsRune(" ,|", r) })
	return func(name string) bool {
		return len(names) == 0 || slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	}, nil
}

// with returns the hook of one entry.
func (h Hook) with(entry jsondoc.Value) (Hook, error) {
	err := json.Unmarshal([]byte(entry.Raw), &h.handler)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return h, fmt.Errorf("its %s must not be a %s", strings.ToLower(wrong.Field), wrong.Value)
	}
	h.Type = strings.ToLower(strings.TrimSpace(h.Type))
	switch {
	case !entry.IsObject():
		return h, errors.New(`each hook must be an object, as in {"type": "command", "command": "…"}`)
	case err != nil || h.timeout() < 0:
		return h, errors.New("its timeout must be a number of seconds above 0")
	case h.Type != "command" && h.Type != "":
		return h, unused("only hooks of the type command run here, not " + h.Type)
	case strings.TrimSpace(h.Command) == "":
		return h, errors.New("its command is missing")
	case h.AsyncRewake:
		return h, unused("a hook in the background cannot wake the model here (asyncRewake)")
	case h.Shell == "powershell" && h.Args == nil:
		return h, unused("hooks run in bash here, not in PowerShell")
	case h.If == "":
		return h, nil
	case h.event != preTool && h.event != postTool && h.event != postToolFailure:
		return h, unused(`Claude Code too runs a hook with "if" only for tools`)
	}
	h.only, err = rules.Condition(h.If)
	if reason, ok := errors.AsType[rules.Inapplicable](err); ok {
		err = unused(reason)
	}
	return h, err
}

func (h Hook) timeout() time.Duration {
	const longest = 24 * 60 * 60
	usual := 600.0
	if h.event == promptSubmit {
		usual = 30
	}
	seconds, _ := h.Timeout.Float64() // 0 if it is missing
	return time.Duration(min(cmp.Or(seconds, usual), longest) * float64(time.Second))
}

// commandLine is what the hook runs, as a shell would be given it.
func (h Hook) commandLine() string {
	if h.Args == nil {
		return h.Command
	}
	return bash.Join(append([]string{h.Command}, h.Args...)...)
}

// Describe says when the hook runs what. It is part of a digest of trust, so its words must not change.
func (h Hook) Describe() string {
	when := h.event
	if limits := strings.TrimSpace(h.matcher + " " + h.If); limits != "" {
		when += " (" + limits + ")"
	}
	return "hook at " + when + " runs " + h.commandLine()
}
