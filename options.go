package zettcode

import (
	"context"
	"log/slog"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/mcp"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/tools"
)

// Option changes how [New] makes a client.
type Option func(*options)

type options struct {
	ready     *config.Config
	path      string
	models    []config.Model
	providers map[string]providers.Provider
	changes   []func(*config.Config)
	// fromFile is what the settings file had when it was last read. Its Path is empty if the settings come from code.
	fromFile config.Config

	model  string
	effort Effort
	resume string
	latest bool
	// resumeWith is nil if model and effort also hold for the resumed session.
	resumeWith *ResumeOptions
	checkGiven bool

	tools     []tools.Tool
	handlers  actors.Handlers
	logger    *slog.Logger
	titles    bool
	ephemeral bool
	headless  bool

	plugins []plugins.Plugin
	servers []mcp.Server
	trust   bool
	// brokenRules lets the client open though deny rules cannot be read.
	brokenRules bool
	dropDeny    bool

	// worktree is nil unless one is asked for. Once the client is in one, origin is the workspace that was named.
	worktree *string
	origin   string

	modelOptional bool
}

// WithConfig uses ready settings, and reads no file. Start from [config.Default] or [config.Load].
func WithConfig(settings config.Config) Option {
	return func(o *options) { o.ready = new(settings.Clone()) }
}

// WithConfigPath reads this file instead of $ZETTCODE_CONFIG or ~/.zettcode/config.toml.
func WithConfigPath(path string) Option { return func(o *options) { o.path = path } }

// WithModels uses these models over the default settings, and reads no file. The first is the one to start with.
func WithModels(models ...config.Model) Option {
	return func(o *options) { o.models = append(o.models, models...) }
}

// WithProvider is [WithModels] for a model that your own provider answers for.
// It joins the models of [WithConfig], or replaces the one of the same name. It gets no figures from the catalogue.
func WithProvider(model config.Model, provider providers.Provider) Option {
	model.NoCatalog = true
	return func(o *options) {
		o.models = append(o.models, model)
		o.providers[model.Name()] = provider
	}
}

// Configure changes settings, on top of whichever source they come from.
func Configure(change func(*config.Config)) Option {
	return func(o *options) { o.changes = append(o.changes, change) }
}

// WithModel starts with the model of that name. With no config file it may be
// any model id, if OPENAI_API_KEY or ANTHROPIC_API_KEY is set.
func WithModel(name string) Option { return func(o *options) { o.model = name } }

// WithEffort starts with that effort, which the model must accept.
func WithEffort(effort Effort) Option { return func(o *options) { o.effort = effort } }

// WithPermission starts at that level.
func WithPermission(level Permission) Option {
	return Configure(func(c *config.Config) { c.ShellApproval = level })
}

// WithCheck gives sessions this check, in place of that of the settings, the project or a resumed session. An empty one means no check.
func WithCheck(command string) Option {
	return func(o *options) {
		o.checkGiven = true
		Configure(func(c *config.Config) { c.Check = command })(o)
	}
}

// WithResume starts in the stored session whose id has this unique prefix.
// It keeps its model and effort, unless [WithModel] or [WithEffort] names others.
func WithResume(id string) Option { return func(o *options) { o.resume = id } }

// WithResumeOptions says what the session of [WithResume] or [WithContinue] goes on with.
// [WithModel] and [WithEffort] then hold only for new sessions.
func WithResumeOptions(named ResumeOptions) Option { return func(o *options) { o.resumeWith = &named } }

// WithContinue is [WithResume] for the workspace's latest session. Without [WithHeadless], it prefers one that is not headless.
func WithContinue() Option { return func(o *options) { o.latest = true } }

// WithTools offers your own tools to the model. See [tools.Func] and [tools.Define].
func WithTools(offered ...tools.Tool) Option {
	return func(o *options) { o.tools = append(o.tools, offered...) }
}

// WithPlugins loads your own plugins, after all others.
func WithPlugins(own ...plugins.Plugin) Option {
	return func(o *options) { o.plugins = append(o.plugins, own...) }
}

// WithServers connects to more MCP servers. They replace configured ones of the same name.
func WithServers(servers ...mcp.Server) Option {
	return func(o *options) { o.servers = append(o.servers, servers...) }
}

// WithTrust runs the workspace's own MCP servers, plugins and hooks, whatever they are. Nothing is remembered.
func WithTrust() Option { return func(o *options) { o.trust = true } }

// WithBrokenRules lets a client open though a settings file around the workspace has deny rules that cannot be read.
// [Client.Plugins] then names the file, and every tool call is denied.
func WithBrokenRules() Option { return func(o *options) { o.brokenRules = true } }

// WithApprovalHandler decides on approvals. The handler runs on its own
// goroutine, for one request of a session at a time, and its context ends when the request is withdrawn.
func WithApprovalHandler(handler func(context.Context, messages.Approval) messages.Decision) Option {
	return func(o *options) { o.handlers.Approval = handler }
}

// WithQuestionHandler answers the model's questions, as [WithApprovalHandler] does approvals.
func WithQuestionHandler(handler func(context.Context, messages.Question) messages.Answer) Option {
	return func(o *options) { o.handlers.Question = handler }
}

// WithManualAnswers keeps an approval or a question that has no handler open until [Session.Respond] answers it,
// or its run ends. It is for front ends, which show the request and answer later. Without it, such
// a request is denied once the readers of the session's events have gone past it.
func WithManualAnswers() Option { return func(o *options) { o.handlers.Manual = true } }

// WithLogger logs model requests and responses, retries, permission verdicts and timings at the level Debug, and panics
// at Error. Secrets are hidden first. The log holds what the model says, so keep it private.
// Runs wait for its handler, which must be quick and must not call the client.
func WithLogger(logger *slog.Logger) Option { return func(o *options) { o.logger = logger } }

// WithHeadless marks the client's new sessions as a script's, which keeps them out of the way in the screen's list.
// The mark goes once a client without this option writes to the session.
// A message from another session can steer a run of this client, but starts none.
func WithHeadless() Option { return func(o *options) { o.headless = true } }

// WithTitles makes a session name itself after its first reply, with one small model call.
func WithTitles() Option { return func(o *options) { o.titles = true } }
