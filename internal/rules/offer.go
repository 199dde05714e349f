package rules

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
)

func isDestructive(program string) bool {
	return plain.Listed("rm rimraf del-cli unlink shred dd truncate mkfs", program)
}

// neverOffered act on other machines, change the system or the shell, or write where they like.
const neverOffered = "chmod chown chgrp ln kill pkill killall shutdown reboot crontab at systemctl launchctl " +
	"ssh scp sftp rsync curl wget nc ncat socat telnet tar zip unzip install patch open xdg-open code trap alias set unset shopt read printf test ["

// subcommands are those that are offered, for programs that also have dangerous ones.
var subcommands = map[string]string{
	"git":    "add commit status diff log show blame fetch pull merge switch tag mv ls-files rev-parse",
	"go":     "build test vet fmt list doc version mod get generate",
	"cargo":  "build test check clippy fmt doc bench tree add fetch",
	"npm":    "test t install i ci ls view outdated audit root",
	"pnpm":   "test install i add build lint ls",
	"yarn":   "test install add build lint",
	"bun":    "test install add",
	"pip":    "install list show freeze",
	"pip3":   "install list show freeze",
	"uv":     "sync lock add tree",
	"poetry": "install lock add show",
	"bundle": "install",
	"dotnet": "build test restore format",
	"docker": "build ps images logs",

	"kubectl": "get describe logs", "terraform": "fmt validate plan", "gh": "", "aws": "", "gcloud": "", "az": "", "helm": "lint template",
	"vercel": "build", "netlify": "build", "wrangler": "dev types", "firebase": "", "docker-compose": "build ps logs",
	"podman": "build ps images logs", "apt": "", "apt-get": "", "brew": "list info", "nix": "", "conda": "list", "mise": "",
}

// runners take the name of a script, a module or another program, which then is part of the rule.
var runners = []string{"npm run", "pnpm run", "yarn run", "bun run", "npx", "python -m", "python3 -m", "make"}

// Offer returns a rule that allows a command and its like, or nothing where that would allow too much.
func Offer(command bash.Command) string {
	command = Bare(command)
	var words []string
	for _, word := range command.Words {
		if !word.IsLiteral() || word.Text == "" || strings.TrimLeft(word.Text, plainCharacters) != "" {
			break
		}
		words = append(words, word.Text)
	}
	count := offeredWords(words)
	if count == 0 || len(command.Assigns) > 0 || len(command.DangerousOptions()) > 0 {
		return ""
	}
	// A program's name may mean something else in a rule, as "@x" and "if" do.
	rule, err := Parse("Bash(" + strings.Join(words[:count], " ") + " *)")
	if err != nil || !rule.matchesLine(lineOf(command, false)) {
		return ""
	}
	return rule.Text
}

const plainCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@+"

// offeredWords returns how many of the first words make the rule, or zero.
func offeredWords(words []string) int {
	if len(words) == 0 {
		return 0
	}
	program, next := path.Base(words[0]), ""
	if len(words) > 1 {
		next = words[1]
	}
	for _, runner := range runners {
		if lead := strings.Fields(runner); len(words) >= len(lead) && slices.Equal(words[:len(lead)], lead) {
			return afterRunner(len(lead), words[len(lead):])
		}
	}
	offered, hasSubcommands := subcommands[program]
	switch {
	case bash.SubcommandRunsAnything(program, next) && !plain.Listed("docker docker-compose podman kubectl", program):
		return afterRunner(2, words[2:])
	case isDestructive(program) || plain.Listed(neverOffered, program):
		return 0
	case len(words) > 2 && slices.Equal(words[:3], []string{"git", "checkout", "-b"}):
		return 3
	case hasSubcommands && plain.Listed(offered, next), program == "sed" && next == "-i":
		return 2
	case hasSubcommands, program == "sed":
		return 0
	case (bash.Command{Words: []bash.Word{{Text: program}}}).ChangesItsOperands():
		return 1
	case releases(words):
		return 0
	case bash.RunsAnything(program):
		// One script of the project, and not the interpreter. These pass all that follows it on to the script.
		takesScript := plain.Listed("sh bash python python3 node tsx ts-node ruby perl php", program)
		if takesScript && filepath.IsLocal(next) && !strings.HasPrefix(next, "-") && path.Ext(next) != "" && path.Ext(next) != next {
			return 2
		}
		return 0
	case isName(next):
		return 2
	case plain.Listed("mvn mvnw gradle gradlew rake just task", program):
		// Their targets follow their options, and one may be a release.
		return 0
	}
	return 1
}

func afterRunner(lead int, rest []string) int {
	if len(rest) == 0 || strings.HasPrefix(rest[0], "-") || isRelease(rest[0]) || releases(rest) {
		return 0
	}
	// A script may share its name with a program, as "test" does. A package's may have a version.
	program, _, _ := strings.Cut(path.Base(rest[0]), "@")
	if _, isProgram := subcommands[program]; isProgram || bash.RunsAnything(program) || isDestructive(program) {
		if inner := offeredWords(append([]string{program}, rest[1:]...)); inner > 0 {
			return lead + inner
		}
		return 0
	}
	return lead + 1
}

// isName tells a subcommand from an option or a file.
func isName(word string) bool {
	return word != "" && word[0] != '-' && !strings.ContainsAny(word, "./")
}

// isRelease guesses that a script or a subcommand has effects beyond this machine.
func isRelease(name string) bool {
	return slices.ContainsFunc([]string{"publish", "upload", "deploy", "release", "push", "destroy", "delete"}, func(word string) bool { return strings.Contains(name, word) })
}

// releases looks at the program, at the script of an interpreter, and at what may be a subcommand.
func releases(words []string) bool {
	scripts := words[:1]
	if bash.RunsAnything(path.Base(words[0])) {
		scripts = words[:min(len(words), 2)]
	}
	return slices.ContainsFunc(scripts, func(script string) bool { return isRelease(path.Base(script)) }) ||
		slices.ContainsFunc(words, func(word string) bool { return isName(word) && isRelease(word) })
}

// OfferDirectory returns the rule that allows edits in a directory, or nothing for one that holds far more than a project.
func OfferDirectory(dir string) string {
	home, _ := os.UserHomeDir()
	if safefile.Within(home, dir) || filepath.Dir(filepath.Dir(dir)) == filepath.Dir(dir) || strings.ContainsAny(dir, "*?[]{}()\n") {
		return ""
	}
	if below, err := filepath.Rel(home, dir); err == nil && filepath.IsLocal(below) {
		return "Edit(~/" + filepath.ToSlash(below) + "/**)"
	}
	return "Edit(//" + strings.TrimPrefix(filepath.ToSlash(dir), "/") + "/**)"
}

// OfferHost returns the rule that allows a host, or nothing for a name that a rule cannot spell.
func OfferHost(host string) string {
	pattern, err := parseHostPattern(host)
	if err != nil || strings.Contains(host, "*") {
		return ""
	}
	return "Network(" + pattern + ")"
}
