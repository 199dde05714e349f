package bearings

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/internal/plain"
)

// manifest is a file that tells a project's kind.
type manifest struct {
	file, kind string
	// tasks returns what the file offers to run. It may be nil.
	tasks func(text string) []string
}

var manifests = []manifest{
	{"go.mod", "Go module", nil},
	{"go.work", "Go workspace", nil},
	{"Cargo.toml", "Rust with Cargo", nil},
	{"package.json", "Node.js scripts", scripts},
	{"pnpm-lock.yaml", "pnpm", nil},
	{"yarn.lock", "Yarn", nil},
	{"bun.lock", "Bun", nil},
	{"deno.json", "Deno", nil},
	{"tsconfig.json", "TypeScript", nil},
	{"pyproject.toml", "Python", nil},
	{"requirements.txt", "Python", nil},
	{"uv.lock", "uv", nil},
	{"poetry.lock", "Poetry", nil},
	{"pom.xml", "Maven", nil},
	{"build.gradle", "Gradle", nil},
	{"build.gradle.kts", "Gradle", nil},
	{"Gemfile", "Ruby with Bundler", nil},
	{"composer.json", "PHP with Composer", nil},
	{"mix.exs", "Elixir with Mix", nil},
	{"Package.swift", "Swift package", nil},
	{"CMakeLists.txt", "CMake", nil},
	{"meson.build", "Meson", nil},
	{"MODULE.bazel", "Bazel", nil},
	{"Makefile", "make targets", targets},
	{"justfile", "just recipes", targets},
}

func (w Workspace) project(top []string) string {
	var kinds []string
	for _, m := range manifests {
		if !slices.Contains(top, m.file) {
			continue
		}
		kind := m.kind
		if m.tasks != nil {
			kind += " (" + cmp.Or(list(m.tasks(plain.Decode(w.read(m.file))), tasksBytes), "none found") + ")"
		}
		kinds = append(kinds, kind)
	}
	return strings.Join(slices.Compact(kinds), "; ")
}

func scripts(packageJSON string) (names []string) {
	for name := range gjson.Get(packageJSON, "scripts").ForEach {
		names = append(names, name.Str)
	}
	return names
}

// targets returns the first name of each rule in a Makefile or a justfile, if it is plain: those are what people run.
func targets(makefile string) (names []string) {
	const most = 100
	for line := range strings.Lines(makefile) {
		head, rest, hasColon := strings.Cut(line, ":")
		isRule := hasColon && !strings.ContainsAny(head, "\t#$%=([") && !strings.HasPrefix(strings.TrimLeft(rest, ":"), "=")
		name, _, _ := strings.Cut(strings.TrimPrefix(head, "@"), " ")
		if isRule && name != "" && !strings.ContainsAny(name, "./") && !slices.Contains(names, name) {
			names = append(names, name)
		}
		if len(names) == most {
			break
		}
	}
	return names
}
