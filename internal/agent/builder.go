// Package agent decides what a run works with: its model, system prompt, tools and hooks.
// It reads the live settings and the plugins, and hands the actors a finished request.
package agent

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/models"
	"github.com/zettcode/zettcode/internal/outputschema"
	"github.com/zettcode/zettcode/internal/prompts"
	"github.com/zettcode/zettcode/internal/settings"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/registry"
	"github.com/zettcode/zettcode/tools"
)

// Builder makes the requests of one client. It is safe for concurrent use.
type Builder struct {
	// Context ends when the client closes.
	Context  context.Context
	Settings *settings.Live
	Models   *models.Pool
	Plugins  *registry.Registry

	finder atomic.Pointer[finder]
}

// Options set one run apart from its session. They are those of the SDK's Request.
type Options struct {
	Model, FallbackModel       string
	Effort                     messages.Effort
	Tools, WithoutTools        []string
	SystemPrompt, Instructions string
	MaxIterations              int
	Budget                     *models.Budget
	Output                     *outputschema.Schema
	Check                      string
	Plan, Unattended           bool
}

func (o Options) filter() toolFilter { return toolFilter{only: o.Tools, without: o.WithoutTools} }

// Check refuses options that no run can have. It waits for tools that are on their way, until ctx ends.
func (b *Builder) Check(ctx context.Context, options Options) error {
	if options.MaxIterations < 0 {
		return &config.Error{Key: "MaxIterations", Message: "is negative. Leave it out to use max_iterations"}
	}
	if budget := options.Budget; budget != nil && (budget.Limit < 0 || math.IsNaN(budget.Limit)) {
		return &config.Error{Key: "MaxCost", Message: "is negative or not a number. Leave it out for no limit"}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(b.Context, cancel)()
	if options.Unattended {
		// Nobody could ask again once a slow server has started.
		b.Plugins.AwaitServers(ctx)
	}
	return options.filter().check(ctx, b.Features())
}

// Features waits for the plugins to load, which only reads files.
func (b *Builder) Features() plugins.Features { return b.Plugins.Features(b.Context) }

// Request returns a session's request for a kind of run, without its prompts.
func (b *Builder) Request(session *actors.Session, spec turn.Spec, options Options) (actors.Request, error) {
	request, _, err := b.request(session, spec, options)
	return request, err
}

func (b *Builder) request(session *actors.Session, spec turn.Spec, options Options) (actors.Request, profile, error) {
	own, err := session.Settings()
	if err != nil {
		return actors.Request{}, profile{}, err
	}
	if !own.Model.Active {
		return actors.Request{}, profile{}, &config.Error{Message: "The session's model, " + own.Model.Name +
			", is no longer configured or leads to another endpoint. To send the whole conversation to a configured model, choose it with /model or UseModel"}
	}
	now, features := b.Settings.Get(), b.Features()
	entry, err := now.Model(cmp.Or(options.Model, own.Model.Name))
	if err != nil {
		return actors.Request{}, profile{}, err
	}
	p := profile{
		effort: own.Effort, filters: []toolFilter{options.filter()}, readOnly: spec.ReadOnly, budget: options.Budget,
		instructions:  strings.TrimSpace(features.Instructions + "\n\n" + options.Instructions),
		maxIterations: cmp.Or(options.MaxIterations, now.MaxIterations), created: session.Created, systemPrompt: options.SystemPrompt, output: options.Output,
	}
	if err := p.useModel(&now.Config, entry, cmp.Or(options.FallbackModel, entry.FallbackModel)); err != nil {
		return actors.Request{}, profile{}, err
	}
	setup, err := b.setup(p)
	if err == nil && options.Effort != "" {
		p.effort, err = models.ParseEffort(models.Info(setup.Model.Model, true), options.Effort)
		setup.Effort = p.effort
	}
	if err != nil {
		return actors.Request{}, profile{}, err
	}
	if entry, err := now.Model(own.Model.Name); err == nil {
		setup.Choice = b.Models.Choice(entry, own.Effort)
	}
	setup.Subagent = func(work tools.Assignment) (*actors.Setup, error) { return b.subagent(p, work) }
	request := actors.Request{Spec: spec, Setup: setup, Unattended: options.Unattended, Plan: options.Plan}
	if own.Check != "" && own.Check != now.Defaults().Check {
		request.SessionCheck = &messages.SessionCheck{Command: b.Secrets(own.Check).Redact(own.Check), Workspace: now.Workspace, Permission: own.Permission}
	}
	if check := strings.TrimSpace(cmp.Or(options.Check, own.Check)); check != "" && spec.UserTurn {
		request.Check = b.ownCommand(check)
	}
	return request, p, b.addFallback(setup, p)
}

// profile is all that differs between the setups of two runs.
type profile struct {
	// model is an entry and not a name, so that subagents stay at their parent's endpoint through a reload.
	model        config.Model
	fallback     *config.Model
	effort       messages.Effort
	instructions string
	// systemPrompt replaces the built-in one, and the answer must fit output. Subagents inherit neither.
	systemPrompt  string
	output        *outputschema.Schema
	budget        *models.Budget
	maxIterations int
	created       time.Time
	// A tool must pass every filter.
	filters            []toolFilter
	readOnly, subagent bool
}

func (b *Builder) setup(p profile) (*actors.Setup, error) {
	now := b.Settings.Get()
	model, err := b.Models.Get(p.model)
	if err != nil {
		return nil, err
	}
	if p.budget != nil && len(p.model.Prices()) == 0 {
		return nil, &config.Error{Message: p.model.Name() + " has no price, so the cost cannot be limited. Set input_price and output_price in its entry, or limit the turns instead"}
	}
	model.Budget = p.budget
	instructions := p.instructions
	if p.output != nil {
		instructions += prompts.OutputSchema(p.output.JSON)
	}
	return &actors.Setup{
		Model: model, Effort: p.effort.Nearest(model.ReasoningEfforts), Choice: b.Models.Choice(p.model, p.effort), Hooks: b.Features().Hooks,
		MaxIterations: p.maxIterations, Output: p.output, Sequential: !now.ParallelToolCall, ReadOnly: p.readOnly, Reminds: now.VerifyReminder,
		Deny: b.unsavedDeny(),
		System: func(at actors.Location) string {
			return b.Settings.Secrets.Clean(prompts.System(p.systemPrompt, instructions, at.Dir, at.OS, p.created))
		},
		Tools: (&toolboxes{builder: b, profile: p, model: model}).get,
	}, nil
}

func (p profile) offers(tool tools.Tool, model models.Model) bool {
	switch {
	case tool.NeedsImages && !model.Multimodal:
		return false
	case p.subagent && (tool.ParentOnly || tool.Effect == tools.Asks || p.readOnly && tool.Effect != tools.Reads):
		return false
	}
	return !slices.ContainsFunc(p.filters, func(filter toolFilter) bool { return !filter.admits(tool.Name) })
}

// unsavedDeny returns the deny rules that end with the client.
func (b *Builder) unsavedDeny() (texts []string) {
	for _, rule := range b.Settings.Get().ListRules() {
		if rule.Action == messages.RuleDeny && rule.Source == messages.FromClient {
			texts = append(texts, b.Settings.Secrets.Redact(rule.Text))
		}
	}
	return texts
}
