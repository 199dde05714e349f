// Package logging carries a client's logger in contexts, keeps secrets out of it, and saves the stacks of panics.
package logging

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/zettcode/zettcode/internal/secrets"
)

// Options say where a client's records and crash reports go.
type Options struct {
	// Logger may be nil.
	Logger  *slog.Logger
	Secrets *secrets.Set
	// CrashDir is made when it is first needed. If it is empty or cannot be written, the temporary directory serves.
	CrashDir string
}

type contextKey struct{}

// NewContext returns a context for [From] and [Panic].
func NewContext(ctx context.Context, options Options) context.Context {
	if options.Logger != nil {
		options.Logger = slog.New(redactor{options.Logger.Handler(), options.Secrets})
	}
	return context.WithValue(ctx, contextKey{}, options)
}

// Inherit returns ctx with the logger of another context.
func Inherit(ctx, from context.Context) context.Context {
	return context.WithValue(ctx, contextKey{}, optionsOf(from))
}

// With returns a context whose records also have these attributes.
func With(ctx context.Context, attrs ...slog.Attr) context.Context {
	options := optionsOf(ctx)
	if options.Logger == nil {
		return ctx
	}
	options.Logger = slog.New(options.Logger.Handler().WithAttrs(attrs))
	return context.WithValue(ctx, contextKey{}, options)
}

var discard = slog.New(slog.DiscardHandler)

// From returns the context's logger, or one that discards.
func From(ctx context.Context) *slog.Logger { return cmp.Or(optionsOf(ctx).Logger, discard) }

func optionsOf(ctx context.Context) Options {
	options, _ := ctx.Value(contextKey{}).(Options)
	return options
}

// redactor hides the secrets in each record.
type redactor struct {
	slog.Handler
	secrets *secrets.Set
}

func (r redactor) Handle(ctx context.Context, record slog.Record) error {
	clean := slog.NewRecord(record.Time, record.Level, r.secrets.Redact(record.Message), record.PC)
	for attr := range record.Attrs {
		clean.AddAttrs(r.redact(attr))
	}
	return r.Handler.Handle(ctx, clean)
}

func (r redactor) WithAttrs(attrs []slog.Attr) slog.Handler {
	return redactor{r.Handler.WithAttrs(r.redactAll(attrs)), r.secrets}
}

func (r redactor) WithGroup(name string) slog.Handler {
	return redactor{r.Handler.WithGroup(name), r.secrets}
}

func (r redactor) redactAll(attrs []slog.Attr) []slog.Attr {
	clean := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		clean[i] = r.redact(attr)
	}
	return clean
}

// redact turns every value that could hold text into a string, so that no handler can find a secret inside it.
func (r redactor) redact(attr slog.Attr) slog.Attr {
	switch value := attr.Value.Resolve(); value.Kind() {
	case slog.KindGroup:
		return slog.GroupAttrs(attr.Key, r.redactAll(value.Group())...)
	case slog.KindString, slog.KindAny:
		return slog.String(attr.Key, r.secrets.Redact(fmt.Sprintf("%+v", value.Any())))
	default:
		return slog.Attr{Key: attr.Key, Value: value}
	}
}
