package patch

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/bash"
)

var errNotAlone = errors.New("apply_patch is a tool here, not a program. Send it in a call of its own, " +
	"as apply_patch <<'EOF', the patch and EOF, after a cd at most. Run other commands in the next call")

// FromCommand returns the patch that a shell command starts by giving to apply_patch, as a here-document or an argument,
// with its paths joined to the directory of a leading cd, and whether more commands follow. It returns nothing if apply_patch is not run.
func FromCommand(command string) (text string, more bool, err error) {
	start, end := strings.Index(command, beginPatch), strings.LastIndex(command, endPatch)+len(endPatch)
	if start < 0 || !strings.Contains(command, "apply") {
		return "", false, nil
	}
	if end < start+len(beginPatch) {
		end = start + len(beginPatch) // Parse will say what is missing.
	}
	// The shell's parser does not get the patch, which is taken as written even if the here-document's word has no quotes.
	const placeholder = "PATCH"
	script := bash.Parse(command[:start] + placeholder + command[end:])
	at := slices.IndexFunc(script.Commands, runsApplyPatch)
	if at < 0 {
		return "", false, nil
	}
	dir, first := directoryAfter(script.Commands[:at])
	more = slices.ContainsFunc(script.Commands[at+1:], func(next bash.Command) bool { return !passesText(next) })
	switch words := script.Commands[at].Words; {
	case !first || len(script.Redirects) > 0 && !more:
		return "", false, errNotAlone
	case len(words) == 2 && strings.TrimSpace(words[1].Text) == placeholder:
		whole := bash.Parse(command).Commands
		if len(whole) != len(script.Commands) || len(whole[at].Words) != 2 || whole[at].Words[1].Dynamic {
			return "", false, errors.New("the shell would change or split this patch. Send it as apply_patch <<'EOF', the patch and EOF")
		}
		return under(dir, whole[at].Words[1].Text), more, nil
	case strings.HasSuffix(strings.TrimRight(command[:start], " \t"), "\n") && strings.Contains(command[:start], "<<"):
		return under(dir, command[start:end]), more, nil
	}
	return "", false, errNotAlone
}

func runsApplyPatch(command bash.Command) bool {
	return len(command.Words) > 0 && slices.Contains([]string{"apply_patch", "applypatch"}, command.Words[0].Text)
}

func passesText(command bash.Command) bool {
	return len(command.Words) == 1 && command.Words[0].Text == "cat"
}

// directoryAfter returns where the commands lead. It is not ok unless they only change directory, set the shell's options or pass the patch on.
func directoryAfter(commands []bash.Command) (dir string, ok bool) {
	for _, command := range commands {
		switch words := command.Words; {
		case passesText(command), len(words) > 0 && words[0].Text == "set":
		case len(words) == 2 && words[0].Text == "cd" && words[1].IsLiteral() && words[1].Text != "-":
			dir = join(dir, words[1].Text)
		default:
			return "", false
		}
	}
	return dir, !strings.Contains(dir, "\n")
}

// under joins the paths of a patch to a directory.
func under(dir, text string) string {
	if dir == "" {
		return text
	}
	var moved strings.Builder
	inUpdate := false
	for line := range strings.Lines(text) {
		if file, ok := parseHeader(line, inUpdate); ok {
			indent, _, _ := strings.Cut(line, "***")
			line, inUpdate = indent+string(file.Op)+" "+join(dir, file.Path)+"\n", file.Op == Update
		} else if path, ok := strings.CutPrefix(line, moveTo); ok {
			line = moveTo + " " + join(dir, strings.TrimSpace(path)) + "\n"
		}
		moved.WriteString(line)
	}
	return moved.String()
}

func join(dir, path string) string {
	if path == "" || filepath.IsAbs(path) || strings.HasPrefix(path, "~/") {
		return path
	}
	return filepath.Join(dir, path)
}
