package logging

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/secrets"
)

const key = "made-up-key-0001"

func TestNoPartOfARecordHoldsASecret(t *testing.T) {
	var out strings.Builder
	set := secrets.New()
	ctx := NewContext(t.Context(), Options{Logger: slog.New(slog.NewJSONHandler(&out, nil)), Secrets: set})
	set.Add(key)
	From(With(ctx, slog.String("bound", key))).WithGroup("g").Info(key, "text", key, "error", errors.New(key), "count", 3,
		"struct", struct{ Token string }{key}, slog.Group("inner", "list", []string{key}))
	if strings.Contains(out.String(), key) || strings.Count(out.String(), secrets.Marker) != 6 || !strings.Contains(out.String(), `"count":3`) {
		t.Error(out.String())
	}
}

func crashWithAKey() error { panic("with " + key) }

func TestAPanicLeavesItsStackInAFileThatTheErrorNames(t *testing.T) {
	temporary, own := t.TempDir(), filepath.Join(t.TempDir(), "crashes")
	t.Setenv("TMPDIR", temporary)
	for dir, want := range map[string]string{own: own, "": temporary, filepath.Join(os.DevNull, "x"): temporary} {
		err := Recover(NewContext(t.Context(), Options{Secrets: secrets.New(key), CrashDir: dir}), crashWithAKey)
		_, path, _ := strings.Cut(err.Error(), "its stack is in ")
		report, _ := os.ReadFile(path)
		if filepath.Dir(path) != want || !strings.Contains(string(report), "crashWithAKey") || strings.Contains(err.Error()+string(report), key) {
			t.Errorf("%v\n%s", err, report)
		}
	}
}
