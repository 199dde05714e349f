// Package printtest checks what fmt and slog show of a value.
package printtest

import (
	"encoding/hex"
	"fmt"
	"log/slog"
	"strings"
	"testing"
)

// Hides is [HidesAsIs] for a value and for a pointer to it.
func Hides[T any](t *testing.T, value T, secret string, readable ...string) {
	t.Helper()
	HidesAsIs(t, value, secret, readable...)
	HidesAsIs(t, &value, secret, readable...)
}

// HidesAsIs checks that no verb and no handler shows the secret, and that those for people show each readable text.
func HidesAsIs(t *testing.T, value any, secret string, readable ...string) {
	t.Helper()
	var text, json strings.Builder
	slog.New(slog.NewTextHandler(&text, nil)).Info("", "value", value)
	slog.New(slog.NewJSONHandler(&json, nil)).Info("", "value", value)
	shown := []string{text.String(), json.String(), fmt.Sprint(value), fmt.Sprintf("%+v", value), fmt.Sprintf("%#v", value)}
	for _, output := range shown {
		for _, want := range readable {
			if !strings.Contains(output, want) {
				t.Errorf("%T does not show %q in %s", value, want, output)
			}
		}
	}
	for _, verb := range "sqdxtcUbofeg" {
		shown = append(shown, fmt.Sprintf("%"+string(verb), value))
	}
	for _, output := range shown {
		if strings.Contains(output, secret) || strings.Contains(output, hex.EncodeToString([]byte(secret))) {
			t.Errorf("%T shows the secret in %s", value, output)
		}
	}
}
