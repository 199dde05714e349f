package tools

import (
	"fmt"
	"os"
	"slices"

	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/secrets"
)

// noteDotenv has the secrets of a dotenv file hidden before any of it is shown. The paths are names of one file.
func (e *Env) noteDotenv(paths ...string) {
	if slices.ContainsFunc(paths, secrets.IsDotenv) {
		e.Secrets.Dotenvs().AddFile(paths[0])
	}
}

// refuseMarker keeps a command from using a marker as if it were the secret, which could overwrite the real one.
func refuseMarker(command string) error {
	if marker := secrets.FirstMarker(command); marker != "" {
		return fmt.Errorf("it did not run: %s only stands for a secret. Use its variable, as in \"$NAME\", after `set -a; . ./.env` if a file sets it. "+
			"To change a file that has it, use edit_file", marker)
	}
	return nil
}

// redactFile hides in a saved output the secrets that became known only after it was written.
func (e *Env) redactFile(path string) error {
	saved, err := os.ReadFile(path)
	if text := e.Secrets.Redact(string(saved)); err == nil && text != string(saved) {
		return safefile.Write(path, []byte(text), 0o600)
	}
	return err
}
