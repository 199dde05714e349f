package alias

import (
	"math"
	"path"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/plain"
)

// redirectShell takes Codex's ["apply_patch", PATCH], unless its paths start from another directory.
func redirectShell(_ string, args object) string {
	for _, key := range []string{"command", "cmd"} {
		if argv, _ := get[[]string](args, key); len(argv) == 2 && fold(argv[0]) == "applypatch" && !args.has("workdir") {
			clear(args)
			fill(args, "input", argv[1])
			return "apply_patch"
		}
	}
	return ""
}

func reshapeShell(_ string, args object) {
	if argv, ok := take[[]string](args, "command"); ok {
		fill(args, "command", script(argv))
	}
	// Others' timeout limits the job's life. Ours would have the call wait that long for the job's first output.
	if background, _ := get[bool](args, "background"); background {
		delete(args, "timeout")
		delete(args, "timeout_ms")
	}
	convertTimeout(args)
	if shell, _ := get[string](args, "shell"); isShell(shell) {
		delete(args, "shell")
	}
	if wanted, _ := take[string](args, "sandbox_permissions"); wanted == "require_escalated" {
		fill(args, "outside_sandbox", true)
	}
	// Cursor's other permission is the network, which the sandbox asks about by itself.
	if wanted, _ := take[[]string](args, "required_permissions"); slices.Contains(wanted, "all") {
		fill(args, "outside_sandbox", true)
	}
	if wait, ok := take[float64](args, "block_until_ms"); ok && wait == 0 {
		fill(args, "background", true)
	}
}

// script returns a command line that runs argv. That of "bash -c" is its script, so that rules see the real command.
func script(argv []string) string {
	if len(argv) == 1 || len(argv) == 3 && isShell(argv[0]) && plain.Listed("-c -lc -cl", argv[1]) {
		return argv[len(argv)-1]
	}
	for i, word := range argv {
		argv[i] = bash.Quote(word)
	}
	return strings.Join(argv, " ")
}

func isShell(program string) bool { return plain.Listed("bash sh", path.Base(program)) }

// convertTimeout reads timeout as milliseconds, as most agents do, or as pi's seconds where
// milliseconds make no sense: 30 and 1800 are seconds, 1500 and 30000 are not.
func convertTimeout(args object) {
	if n, ok := take[float64](args, "timeout"); ok {
		if n < 1000 || n <= 7200 && math.Mod(n, 500) != 0 {
			n *= 1000
		}
		fill(args, "timeout_ms", min(n, math.MaxInt32))
	}
	if n, ok := take[float64](args, "timeout_ms"); ok {
		fill(args, "timeout_seconds", math.Ceil(n/1000))
	}
}

func reshapeJob(name string, args object) {
	convertTimeout(args)
	wait, told := take[bool](args, "wait")
	switch input, _ := get[string](args, "input"); {
	case plain.Listed("killshell killbash jobkill taskstop", name):
		fill(args, "action", "kill")
	case input != "":
		fill(args, "action", "write")
	case wait, !told && plain.Listed("taskoutput writestdin", name):
		delete(args, "input")
		if name == "writestdin" {
			fill(args, "timeout_seconds", 5)
		}
		fill(args, "action", "wait")
	default:
		fill(args, "action", "output")
	}
}
