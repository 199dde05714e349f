package diagnostics

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/jsonc"
	"go.yaml.in/yaml/v4"
)

// syntaxError is what a parser says, in its own order. Later ones often follow from the first.
type syntaxError struct {
	line    int
	message string
}

// format is a kind of file whose syntax is checked here.
type format struct {
	parse func(text string) []syntaxError
	// placeholder matches the start of a template's tag, which no parser of the format takes.
	placeholder string
}

func formatOf(path string) (format, bool) {
	const tag = `\{\{|\{%|<%`
	switch strings.ToLower(filepath.Ext(path)) {
	case ".go":
		return format{parse: parseGo}, true
	case ".json", ".jsonc":
		return format{parseJSON, tag + `|\$\{`}, true
	case ".toml":
		return format{parseTOML, tag + `|\$\{`}, true
	case ".yaml", ".yml":
		// GitHub's ${{ }} is plain YAML.
		return format{parseYAML, `(?:^|[^$])\{\{|\{%|<%`}, true
	}
	return format{}, false
}

// syntaxProblems returns the first syntax error that the changes introduced in each file.
func syntaxProblems(changes []Change) []Problem {
	var introduced, gone []Problem
	for _, change := range changes {
		if problem, found := checkSyntax(change); found {
			introduced = append(introduced, problem)
		}
	}
	for _, change := range changes {
		if f, known := formatOf(change.Path); known && !change.After.Exists && len(introduced) > 0 {
			gone = append(gone, f.problems(change.Path, change.Before.Text)...)
		}
	}
	return WithoutMoved(introduced, gone, changes)
}

// checkSyntax returns the first syntax error that a change introduced.
func checkSyntax(c Change) (Problem, bool) {
	f, known := formatOf(c.Path)
	if !known || !c.After.Exists {
		return Problem{}, false
	}
	now := f.problems(c.Path, c.After.Text)
	if len(now) > 0 && allowsComments(c) {
		f.parse = func(text string) []syntaxError { return parseJSON(withoutComments(text)) }
		now = f.problems(c.Path, c.After.Text)
	}
	if len(now) == 0 || f.isTemplate(c.After.Text) {
		return Problem{}, false
	}
	var before []Problem
	if c.Before.Text != "" {
		before = f.problems(c.Path, c.Before.Text)
	}
	_, introduced := Compare(before, now)
	lines := SplitLines(c.Before.Text)
	for _, problem := range introduced {
		// An untouched line may have been wrong all along, behind an error that stopped the parser.
		if len(before) == 0 || lines.find(problem.Source, problem.Line) <= before[0].Line {
			return problem, true
		}
	}
	return Problem{}, false
}

func (f format) problems(path, text string) (problems []Problem) {
	found := f.parse(text)
	if len(found) == 0 {
		return nil
	}
	lines := SplitLines(text)
	for _, e := range found {
		problems = append(problems, lines.Problem(path, e.line, e.message))
	}
	return problems
}

// isTemplate reports whether a tag stands outside quotes.
func (f format) isTemplate(text string) bool {
	if f.placeholder == "" {
		return false
	}
	quoted, tag := regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`), regexp.MustCompile(f.placeholder)
	return tag.MatchString(text) && tag.MatchString(quoted.ReplaceAllString(text, ""))
}

func parseGo(text string) (found []syntaxError) {
	_, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	list, _ := errors.AsType[scanner.ErrorList](err)
	for _, e := range list {
		// The offset ignores //line directives.
		found = append(found, syntaxError{lineAt(text, e.Pos.Offset), e.Msg})
	}
	return found
}

func parseJSON(text string) []syntaxError {
	data := []byte(text)
	if json.Valid(data) || strings.TrimSpace(text) == "" {
		return nil
	}
	if e, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return []syntaxError{{lineAt(text, int(e.Offset)-1), "invalid JSON: " + e.Error()}}
	}
	return nil
}

// allowsComments reports whether a file is JSON that may have comments and trailing commas: by its name,
// or because it had them before the change, or is new and has a comment.
func allowsComments(c Change) bool {
	name, dir := strings.ToLower(filepath.Base(c.Path)), filepath.Base(filepath.Dir(c.Path))
	known := func(start string) bool { return strings.HasPrefix(strings.TrimPrefix(name, "."), start) }
	switch {
	case filepath.Ext(name) != ".json" || name == "package.json" || name == "composer.json":
		return filepath.Ext(name) == ".jsonc"
	case slices.Contains([]string{".vscode", ".zed", ".devcontainer"}, dir),
		slices.ContainsFunc([]string{"tsconfig", "jsconfig", "devcontainer", "eslintrc", "babelrc", "deno.", "turbo.", "tslint", "typedoc", "appsettings", "pyrightconfig"}, known):
		return true
	case c.Before.Text != "":
		return withoutComments(c.Before.Text) != c.Before.Text
	}
	return strings.Count(withoutComments(c.After.Text), "/") < strings.Count(c.After.Text, "/")
}

// withoutComments blanks comments and trailing commas, so lines keep their numbers.
func withoutComments(text string) string { return string(jsonc.ToJSON([]byte(text))) }

func parseTOML(text string) []syntaxError {
	err := toml.Unmarshal([]byte(text), new(map[string]any))
	if err == nil {
		return nil
	}
	line := 1
	if e, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = e.Position()
	}
	return []syntaxError{{line, "invalid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}}
}

// parseYAML reads nodes, so that any tag passes and no alias is expanded.
func parseYAML(text string) (found []syntaxError) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if e, ok := errors.AsType[*yaml.ParserError](err); ok {
			return append(found, syntaxError{e.Line, "invalid YAML at or after this line: " + e.Message})
		}
		if errors.Is(err, io.EOF) {
			return found
		}
		if err != nil {
			return append(found, syntaxError{1, "invalid YAML in this file: " + strings.TrimPrefix(err.Error(), "yaml: ")})
		}
		found = repeatedKeys(&document, found)
	}
}

func repeatedKeys(node *yaml.Node, found []syntaxError) []syntaxError {
	lines := map[[2]string]int{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode && child.Value != "<<" {
			key := [2]string{child.Tag, child.Value}
			if first := lines[key]; first > 0 {
				found = append(found, syntaxError{child.Line, fmt.Sprintf("invalid YAML: the key %q is already set in line %d", child.Value, first)})
			}
			lines[key] = child.Line
		}
		found = repeatedKeys(child, found)
	}
	return found
}

func lineAt(text string, offset int) int {
	return 1 + strings.Count(text[:min(max(offset, 0), len(text))], "\n")
}
