package config

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/internal/tomldoc"
	"github.com/zettcode/zettcode/messages"
)

// Permissions is the [permissions] table. Deny beats ask, and ask beats allow.
type Permissions struct {
	Allow       []string `toml:"allow" doc:"Rules for what runs without asking, such as Bash(go test *)."`
	Ask         []string `toml:"ask" doc:"Rules for what always asks, such as Edit."`
	Deny        []string `toml:"deny" doc:"Rules for what never runs, such as Read(./vault/**)."`
	Directories []string `toml:"directories" doc:"More directories that count as the workspace."`
}

// ruleList is one list of the table.
type ruleList struct {
	action messages.RuleAction
	key    string
	texts  *[]string
}

func (p *Permissions) lists() []ruleList {
	return []ruleList{
		{messages.RuleDeny, "permissions.deny", &p.Deny}, {messages.RuleAsk, "permissions.ask", &p.Ask},
		{messages.RuleAllow, "permissions.allow", &p.Allow}, {messages.RuleDirectory, "permissions.directories", &p.Directories},
	}
}

func (p *Permissions) list(action messages.RuleAction) (ruleList, error) {
	for _, list := range p.lists() {
		if list.action == action {
			return list, nil
		}
	}
	return ruleList{}, invalid("", "Unknown action of a rule: %q. Try one of: deny, ask, allow, directory", action)
}

// Rules returns the entries of all lists, as coming from a source.
func (p Permissions) Rules(source messages.RuleSource) (all []messages.Rule) {
	for _, list := range p.lists() {
		for _, text := range *list.texts {
			all = append(all, messages.Rule{Action: list.action, Text: text, Source: source})
		}
	}
	return all
}

// Add checks a rule, and adds it unless it is there.
func (p *Permissions) Add(rule messages.Rule) error {
	list, err := p.list(rule.Action)
	if err != nil {
		return err
	}
	if err := checkRule(rule.Action, rule.Text); err != nil {
		return &Error{Message: err.Error()}
	}
	if !slices.Contains(*list.texts, rule.Text) {
		*list.texts = append(*list.texts, rule.Text)
	}
	return nil
}

// Remove takes a rule out, if it is there.
func (p *Permissions) Remove(rule messages.Rule) error {
	list, err := p.list(rule.Action)
	if err == nil {
		*list.texts = slices.DeleteFunc(*list.texts, func(text string) bool { return text == rule.Text })
	}
	return err
}

func (p *Permissions) normalize() error {
	for _, list := range p.lists() {
		for i, text := range *list.texts {
			(*list.texts)[i] = strings.TrimSpace(text)
			if err := checkRule(list.action, text); err != nil {
				return &Error{Key: list.key + "." + strconv.Itoa(i), Message: err.Error()}
			}
		}
	}
	return nil
}

func checkRule(action messages.RuleAction, text string) error {
	if action != messages.RuleDirectory {
		return new(rules.Set).Add(action, text)
	}
	// One that is missing may be on a disk that is not mounted today.
	if info, err := os.Stat(text); text == "" || err == nil && !info.IsDir() {
		return fmt.Errorf("%q is not a directory", text)
	}
	return nil
}

// AddRule adds a rule to the [permissions] table of a file, which it creates if need be.
func AddRule(path string, rule messages.Rule) error {
	return editRules(path, rule, func(document *tomldoc.Document, key string, at int) error {
		if at >= 0 {
			return nil
		}
		return document.AppendItem(key, rule.Text)
	})
}

// RemoveRule removes a rule from the [permissions] table of a file, if it is there.
func RemoveRule(path string, rule messages.Rule) error {
	return editRules(path, rule, func(document *tomldoc.Document, key string, at int) error {
		if at >= 0 {
			document.DeleteItem(key + "." + strconv.Itoa(at))
		}
		return nil
	})
}

// editRules passes the key of the rule's list, and its index there or -1.
func editRules(path string, rule messages.Rule, change func(document *tomldoc.Document, key string, at int) error) error {
	return edit(path, func(document *tomldoc.Document, _ *Config) error {
		// The rule is spelt as the settings in effect have it, with an absolute directory.
		loaded, err := parse(path, document)
		if err != nil {
			return err
		}
		list, err := loaded.Permissions.list(rule.Action)
		if err != nil {
			return err
		}
		return change(document, list.key, slices.Index(*list.texts, rule.Text))
	})
}
