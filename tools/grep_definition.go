package tools

import (
	"fmt"

	"github.com/zettcode/zettcode/internal/grep"
	"github.com/zettcode/zettcode/internal/notebook"
	"github.com/zettcode/zettcode/internal/textfile"
)

// showDefinition adds the body as context, if there are few matches and exactly one is a definition.
func showDefinition(env *Env, files []fileMatches) {
	var file *fileMatches
	total, definitions, at := 0, 0, 0
	for i := range files {
		total += files[i].Count
		for j, match := range files[i].Kept {
			if match.Defines {
				definitions, file, at = definitions+1, &files[i], j
			}
		}
	}
	if total > grep.FewMatches || definitions != 1 || notebook.Named(file.path) {
		return
	}
	number := file.Kept[at].Line
	body, complete := readBody(env, file.toolPath, number)
	for _, line := range body {
		number++
		if at+1 < len(file.Kept) && file.Kept[at+1].Line == number {
			at++
		} else {
			file.Kept[at].Text += fmt.Sprintf("%d-%s\n", number, line)
		}
	}
	if !complete {
		file.Kept[at].Text += fmt.Sprintf("[The definition goes on at line %d.]\n", number+1)
	}
}

// readBody returns the lines that follow the first line of a definition.
func readBody(env *Env, p toolPath, first int) (body []string, complete bool) {
	file, err := p.open()
	if err != nil {
		return nil, true
	}
	defer file.Close()
	lines, err := textfile.NewLineReader(p.name, file, file.size)
	if err != nil {
		return nil, true
	}
	lines.Skip(first - 1)
	return grep.DefinitionBody(lines, env.Secrets)
}
