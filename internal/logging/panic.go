package logging

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"time"
)

// Recover runs a function, and returns its error or what [Panic] makes of its panic.
func Recover(ctx context.Context, run func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = Panic(ctx, value)
		}
	}()
	return run()
}

// Panic logs a recovered value with its stack, saves both in a file, and returns an error that names the file.
// Call it from the deferred function, where the stack still shows the cause.
func Panic(ctx context.Context, value any) error {
	options := optionsOf(ctx)
	reason, stack := options.Secrets.Redact(fmt.Sprint(value)), string(debug.Stack())
	From(ctx).Error("panic", "reason", reason, "stack", stack)

	report := fmt.Sprintf("panic: %s\n%s %s/%s\n\n%s", reason, runtime.Version(), runtime.GOOS, runtime.GOARCH, stack)
	path, err := saveReport(options.CrashDir, report)
	if err != nil {
		path, err = saveReport(os.TempDir(), report)
	}
	if err != nil {
		return fmt.Errorf("panic: %s; its stack could not be saved (%w):\n%s", reason, err, stack)
	}
	return fmt.Errorf("panic: %s; its stack is in %s", reason, path)
}

// ForgetReasons leaves only the stack in each report of a directory. A panic's own words may quote any session.
func ForgetReasons(dir string) (err error) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		data, _ := os.ReadFile(path)
		report := string(data)
		// The line before the stack names the version of Go.
		if stack := strings.LastIndex(report, "\n\ngoroutine "); stack >= 0 && !strings.HasPrefix(report, "panic: runtime error: ") {
			rest := report[strings.LastIndexByte(report[:stack], '\n')+1:]
			err = errors.Join(err, os.WriteFile(path, []byte("panic: (removed with a session)\n"+rest), 0o600))
		}
	}
	return err
}

func saveReport(dir, report string) (path string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, time.Now().Format("zettcode-crash-20060102-150405-*.txt"))
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(report)
	return file.Name(), errors.Join(err, file.Close())
}
