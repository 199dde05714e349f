package alias

import (
	"path"
	"regexp"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

// redirectRead follows the agents whose tool for reading also shows images.
func redirectRead(name string, args object) string {
	for key := range args {
		file, _ := get[string](args, key)
		if name != "readfile" && plain.Listed(fold(pathKeys), fold(key)) && plain.Listed(".png .jpg .jpeg .gif .webp", strings.ToLower(path.Ext(file))) {
			return "view_image"
		}
	}
	return ""
}

func reshapeRead(name string, args object) {
	if name == "ls" || strings.HasPrefix(name, "list") {
		if dir, _ := get[string](args, "path"); dir == "" {
			args["path"] = encode(".")
		}
	}
	if offset, ok := take[int](args, "offset"); ok {
		if name == "view" && offset >= 0 {
			offset++
		}
		fill(args, "start_line", offset)
	}
	if lines, _ := take[[]int](args, "view_range"); len(lines) == 2 {
		fill(args, "start_line", lines[0])
		fill(args, "end_line", lines[1])
	}
	start, _ := get[int](args, "start_line")
	if end, _ := take[int](args, "end_line"); start >= 0 && end >= max(start, 1) {
		fill(args, "line_count", end-max(start, 1)+1)
	}
	if count, _ := get[int](args, "line_count"); count == -1 {
		delete(args, "line_count")
	}
	if whole, _ := take[bool](args, "should_read_entire_file"); whole {
		delete(args, "start_line")
		delete(args, "line_count")
	}
}

// redirectEdit splits Anthropic's editor, which is several tools in one, and takes opencode's patch.
func redirectEdit(name string, args object) string {
	switch command, _ := take[string](args, "command"); {
	case command == "view":
		return "read_file"
	case command == "create":
		return "write_file"
	case name == "patch":
		return "apply_patch"
	}
	return ""
}

// reshapeEdit puts a single edit in a list.
func reshapeEdit(_ string, args object) {
	if command, _ := get[string](args, "command"); command == "str_replace" {
		delete(args, "command")
	}
	// An edit checks for one match by itself, and cannot check for another number.
	if expected, _ := get[int](args, "expected_replacements"); expected == 1 {
		delete(args, "expected_replacements")
	}
	edit, single := take[object](args, "edits")
	if !single && !args.has("edits") && (args.has("old_text") || args.has("new_text")) {
		edit, single = object{}, true
		for _, key := range []string{"old_text", "new_text", "replace_all"} {
			if args.has(key) {
				edit[key] = args[key]
				delete(args, key)
			}
		}
	}
	if single {
		fill(args, "edits", []object{edit})
	}
}

func reshapeGrep(name string, args object) {
	if pattern, ok := get[string](args, "pattern"); ok {
		if literal, _ := take[bool](args, "literal"); literal {
			args["pattern"] = encode(regexp.QuoteMeta(pattern))
		}
	}
	if sensitive, ok := take[bool](args, "case_sensitive"); ok {
		fill(args, "ignore_case", !sensitive)
	}
	namesOnly, _ := take[bool](args, "names_only")
	if output, _ := get[string](args, "output"); output == "files_with_matches" || output == "" && (namesOnly || name == "grepfiles") {
		args["output"] = encode("files")
	}
	// A list of globs cannot say that a file must fit two of them, so the model is told of a type beside a glob.
	if kind, _ := get[string](args, "type"); kind != "" && !args.has("glob") {
		delete(args, "type")
		fill(args, "glob", globOfType(strings.ToLower(kind)))
	}
	joinGlobs(args, "glob")
}

func reshapeGlob(_ string, args object) { joinGlobs(args, "pattern") }

// joinGlobs makes one list of the globs under key and of those to exclude.
func joinGlobs(args object, key string) {
	takeGlobs := func(key string) []string {
		globs, _ := take[[]string](args, key)
		if glob, _ := take[string](args, key); glob != "" {
			return []string{glob}
		}
		return globs
	}
	globs := takeGlobs(key)
	for _, excluded := range takeGlobs("exclude") {
		if strings.Contains(excluded, "{") { // Its commas are its own.
			globs = append(globs, "!"+excluded)
			continue
		}
		for glob := range strings.SplitSeq(excluded, ",") {
			globs = append(globs, "!"+strings.TrimSpace(glob))
		}
	}
	if len(globs) > 0 {
		fill(args, key, strings.Join(globs, ","))
	}
}

// globOfType knows the file types of ripgrep that are not just an extension.
func globOfType(kind string) string {
	for _, row := range [][2]string{
		{"js javascript", "*.{js,jsx,mjs,cjs,vue}"}, {"ts typescript", "*.{ts,tsx,mts,cts}"}, {"py python", "*.{py,pyi}"},
		{"rust", "*.rs"}, {"ruby", "*.rb"}, {"golang", "*.go"}, {"c", "*.{c,h}"}, {"cpp", "*.{cpp,cc,cxx,hpp,hh,hxx,h,inl}"},
		{"csharp", "*.cs"}, {"kotlin", "*.{kt,kts}"}, {"sh shell", "*.{sh,bash,zsh}"}, {"md markdown", "*.{md,mdx,markdown}"},
		{"yaml", "*.{yaml,yml}"}, {"html", "*.{html,htm}"}, {"css", "*.{css,scss}"}, {"elixir", "*.{ex,exs}"}, {"haskell", "*.{hs,lhs}"},
		{"perl", "*.{pl,pm,t}"}, {"protobuf", "*.proto"}, {"make", "{Makefile,makefile,GNUmakefile,*.mk}"}, {"docker", "*Dockerfile*"},
	} {
		if plain.Listed(row[0], kind) {
			return row[1]
		}
	}
	return "*." + kind
}
