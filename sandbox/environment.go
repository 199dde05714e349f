package sandbox

import (
	"os"
	"runtime"
	"slices"
	"strings"
)

// nonInteractive makes programs fail or go on at once where they would wait for a person.
var nonInteractive = []string{
	"EDITOR=false", "VISUAL=false", "GIT_EDITOR=false", "GIT_SEQUENCE_EDITOR=false",
	"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GH_PAGER=cat",
	"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never",
	"DEBIAN_FRONTEND=noninteractive", "TERM=dumb",
}

// withheld holds the model keys, what makes bash read a start-up file, and what lets gpg draw on our terminal.
var withheld = []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "BASH_ENV", "GPG_TTY"}

// Environment returns this process's environment as a command gets it: without the hidden
// variables and the vendors' keys, and with editors, pagers and credential prompts turned off.
func Environment(hidden []string) []string {
	return override(without(os.Environ(), slices.Concat(hidden, withheld)), nonInteractive)
}

// override returns a copy of env in which the settings, each NAME=value, hold.
func override(env, settings []string) []string {
	names := make([]string, len(settings))
	for i, setting := range settings {
		names[i], _, _ = strings.Cut(setting, "=")
	}
	return append(without(env, names), settings...)
}

func without(env, names []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.ContainsFunc(names, func(other string) bool {
			return name == other || runtime.GOOS == "windows" && strings.EqualFold(name, other)
		})
	})
}
