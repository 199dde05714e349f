package secrets

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
)

// mostPaths bounds the paths that one command, or its output, makes us look at.
const mostPaths = 64

// RefreshFor is [Files.Refresh] for the directory of a command, and for the directories and files that it or its output names.
func (f *Files) RefreshFor(dir, command, output string) {
	if f == nil {
		return
	}
	words := pathWords(command)
	f.Refresh(candidates(dir, words, output)...)
	f.addPrinted(output, slices.ContainsFunc(words, func(word string) bool { return IsDotenv(strings.TrimRight(word, "*")) }))
}

// pathWords splits text where a path is likely to end. A wrong guess costs only a look at the disk.
func pathWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`;|&<>()=:,", r) })
}

// NamedIn returns a directory and the files that a text may name in it, for [Files.Refresh].
func NamedIn(dir, text string) []string { return candidates(dir, nil, text) }

func candidates(dir string, command []string, output string) []string {
	paths, bases := []string{dir}, []string{dir}
	add := func(path string) {
		if len(paths) < mostPaths && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for i, word := range command[:min(len(command), 1024)] {
		word, _ = safefile.ExpandHome(word)
		path := safefile.Under(bases[len(bases)-1], word)
		switch {
		case mayHoldSecrets(word):
			add(path)
			add(safefile.Under(dir, word))
		case i > 0 && plain.Listed("cd pushd -C --prefix --cwd --dir --directory --project-directory", command[i-1]):
			bases = append(bases, path)
			add(path)
		case strings.Contains(word, "/") && !filepath.IsAbs(word):
			add(filepath.Dir(path))
		}
	}
	for _, name := range grepped(output) {
		add(safefile.Under(bases[len(bases)-1], name))
	}
	if !strings.Contains(output, ".env") {
		return paths
	}
	for line := range strings.Lines(output) {
		if len(paths) >= mostPaths || !strings.Contains(line, ".env") {
			continue
		}
		for _, word := range pathWords(line) {
			word = strings.TrimRight(strings.TrimPrefix(word, "@"), ".?!") // as in a prompt
			if IsDotenv(word) {
				add(safefile.Under(bases[len(bases)-1], word))
				add(safefile.Under(dir, strings.TrimPrefix(word, "b/"))) // as in a diff
			}
		}
	}
	return paths
}

// grepped returns the config files whose names stand before a line with a secret, as grep prints them.
func grepped(output string) (names []string) {
	for line := range strings.Lines(output) {
		name, rest, ok := strings.Cut(line, ":")
		if ok && strings.Contains(name, ".") && len(names) < mostPaths && configFormatOf(name) != notConfig &&
			!slices.Contains(names, name) && len(configSecrets(name, rest)) > 0 {
			names = append(names, name)
		}
	}
	return names
}

// addPrinted hides the secrets in lines that come from a dotenv file which may not be on the disk, as in `git show`.
// A line does if grep or a diff says so or, where nothing says otherwise, if the command names such a file.
func (f *Files) addPrinted(output string, named bool) {
	if !named && !strings.Contains(output, ".env") {
		return
	}
	var certain strings.Builder
	var likely []secret
	// Other output can follow a file's without a header. Only in a diff does each line show that it belongs.
	inDotenv, inDiff := named, false
	for line := range strings.Lines(output) {
		path, rest, _ := strings.Cut(line, ":")
		switch fields := strings.Fields(line); {
		case len(fields) > 1 && (fields[0] == "+++" || fields[0] == "---" || fields[0] == "==>"):
			inDotenv = IsDotenv(fields[1]) || inDotenv && fields[1] == "/dev/null"
			inDiff = fields[0] != "==>"
		case inDotenv && inDiff && strings.ContainsAny(line[:1], `+- @\`):
			certain.WriteString(strings.TrimLeft(line, "+- "))
		case IsDotenv(path) && !strings.ContainsAny(path, " ="):
			certain.WriteString(strings.TrimLeft(rest, digits+":"))
		case inDotenv:
			likely, inDiff = append(likely, printedSecrets(line)...), false
		}
	}
	f.set.AddDotenv(certain.String())
	f.set.addNamed(likely)
}

// printedSecrets takes only what cannot be a line of source code, such as TOKEN=read_token().
func printedSecrets(line string) (found []secret) {
	for _, variable := range parseDotenv(strings.TrimLeft(line, digits+": \t<>")) {
		if variable.name == strings.ToUpper(variable.name) && !strings.ContainsAny(variable.value, "()[]{} ") && strings.ContainsAny(variable.value, digits) {
			found = append(found, variable.secrets()...)
		}
	}
	return found
}
