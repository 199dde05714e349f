package actors

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/zettcode/zettcode/internal/prompts"
	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// offer is the model and the instructions that a run has now, and what limits the text that it may send.
type offer struct {
	model, system string
	secrets       *secrets.Set
	rules         func() rules.Set
}

// update returns what must reach the model before a call, by a note wherever that can do it.
func (o offer) update(known turn.Preambles, toolbox *Toolbox) turn.Update {
	update := turn.Update{ToolGroups: toolbox.Groups}
	if known.Sent != nil && known.Sent == known.Told && o.isToldBy(known.Told, toolbox.specs()) {
		return update
	}
	now := &messages.Preamble{Model: o.model, System: o.system, Tools: toolbox.specs(), RulesDigest: o.rulesDigest()}
	if !o.mayKeep(known) || !toolbox.reachableFrom(known.Sent.Tools) {
		update.Preamble = now
		return update
	}
	now.Tools = slices.Concat(now.Tools, toolbox.unlistedOf(known.Told.Tools))
	if o.isToldBy(known.Told, now.Tools) {
		return update
	}
	update.Note = prompts.Changes(known.Sent, known.Told, now)
	if update.Note != "" {
		update.Preamble = now
	}
	return update
}

func (o offer) isToldBy(told *messages.Preamble, specs []messages.ToolSpec) bool {
	return told.Model == o.model && told.System == o.system && slices.EqualFunc(told.Tools, specs, messages.ToolSpec.Equal)
}

// mayKeep reports whether a conversation's preamble, with the notes of changes to it, may be sent again.
// If the instructions and the rules have both changed, a rule may have closed a file that they were read from.
func (o offer) mayKeep(known turn.Preambles) bool {
	if known.Sent == nil || known.Sent.Model != o.model || o.holdsSecret(known.Sent) || o.holdsSecret(known.Told) {
		return false
	}
	return known.Sent.System == o.system && known.Told.System == o.system || known.Sent.RulesDigest == o.rulesDigest()
}

func (o offer) rulesDigest() string {
	set, digest := o.rules(), crc32.NewIEEE()
	for _, rule := range slices.Concat(set.Deny, set.Ask) {
		fmt.Fprintln(digest, rule.Text)
	}
	for _, file := range set.IgnoreFiles {
		fmt.Fprintln(digest, file.Text)
	}
	return fmt.Sprintf("%08x", digest.Sum32())
}

// holdsSecret finds a value that has become known as a secret since it was sent. Hiding it is worth the cache.
func (o offer) holdsSecret(p *messages.Preamble) bool {
	return o.secrets.FoundIn(p.System) || slices.ContainsFunc(p.Tools, func(tool messages.ToolSpec) bool { return o.secrets.FoundIn(tool.Description) })
}

// reachableFrom reports whether a model that is sent this list can call all the tools that it should be sent.
func (t *Toolbox) reachableFrom(sent []messages.ToolSpec) bool {
	isSent := func(name string) bool {
		return slices.ContainsFunc(sent, func(tool messages.ToolSpec) bool { return tool.Name == name })
	}
	if isSent(tools.CallToolName) && t.has(func(tool tools.Tool) bool { return tool.Name == tools.CallToolName && tool.BuiltIn }) {
		return true
	}
	return !slices.ContainsFunc(t.specs(), func(tool messages.ToolSpec) bool { return !isSent(tool.Name) })
}

// unlistedOf returns those of the known tools that can still be called, although a new conversation would not list them.
func (t *Toolbox) unlistedOf(known []messages.ToolSpec) (kept []messages.ToolSpec) {
	for _, spec := range known {
		if i, ok := t.byName[spec.Name]; ok && t.tools[i].Unlisted {
			kept = append(kept, spec)
		}
	}
	return kept
}

// storedSpec returns a tool's definition in the one spelling that comes back from the store unchanged.
func storedSpec(tool tools.Tool) messages.ToolSpec {
	spec := tool.Spec()
	var compact bytes.Buffer
	if json.Compact(&compact, spec.Schema) == nil {
		spec.Schema = bytes.ToValidUTF8(compact.Bytes(), []byte("\uFFFD"))
	}
	return spec
}
