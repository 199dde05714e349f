package main

import (
	"context"
	"log/slog"
	"os"
	"runtime"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/secrets"
)

// debugLog is the log of --debug. Without the flag it writes nothing, and only says where crash reports go.
type debugLog struct {
	// logger is nil until a file is open. The file stays open until the process ends.
	logger  *slog.Logger
	secrets secrets.Set
	started time.Time
}

// open appends to a file that only the user can read.
func (d *debugLog) open(path, command string) error {
	path, err := config.ExpandPath(path)
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if err == nil {
		err = makePrivate(file)
	}
	if err != nil {
		return usagef("--debug needs a file of your own that it can write: %w", err)
	}
	// Several processes may share the file.
	d.logger = slog.New(slog.NewJSONHandler(file, &slog.HandlerOptions{Level: slog.LevelDebug})).With("pid", os.Getpid())
	d.started = time.Now()
	d.logger.Info("start", "version", zettcode.Version(), "command", command, "platform", runtime.GOOS+"/"+runtime.GOARCH)
	return nil
}

// makePrivate leaves a terminal or a pipe as it is.
func makePrivate(file *os.File) error {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	return file.Chmod(0o600)
}

// hide keeps the secrets of the settings out of the command's own records and crash reports. A client guards its own.
func (d *debugLog) hide(settings *config.Config) {
	d.secrets.Add(settings.Secrets()...)
	d.secrets.AddEnvironment(os.Environ())
}

func (d *debugLog) context(ctx context.Context) context.Context {
	crashDir, _ := config.ExpandPath(config.Default().Store + "/crashes") // without a home, the temporary directory serves
	return logging.NewContext(ctx, logging.Options{Logger: d.logger, Secrets: &d.secrets, CrashDir: crashDir})
}

func (d *debugLog) exit(status int, err error) {
	if d.logger == nil {
		return
	}
	attrs := []any{"status", status, "duration", time.Since(d.started)}
	if err != nil {
		attrs = append(attrs, "error", d.secrets.Redact(err.Error()))
	}
	d.logger.Info("exit", attrs...)
}
