package notebook

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/tidwall/gjson"
)

// Outputs returns what the cells printed, by the number of their last line in [Notebook.Text]. Images and the like are only named.
func (n *Notebook) Outputs() map[int]string {
	outputs, line := map[int]string{}, 0
	for _, c := range n.cells {
		line++
		if c.source != "" {
			line += strings.Count(c.source, "\n") + 1
		}
		if output := c.output(); output != "" {
			outputs[line] = output
		}
	}
	return outputs
}

// OutputMark starts each line of an output that is shown among the text.
const OutputMark = "> "

func (c cell) output() string {
	var parts []string
	for _, output := range c.stored.Get("outputs").Array() {
		parts = append(parts, strings.TrimRight(ansi.Strip(describe(output)), "\n"))
	}
	return strings.Join(parts, "\n")
}

// gainsOutput reports whether a new source has the start of the cell's output, as that was shown.
func (c cell) gainsOutput(source string) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(c.output(), "\n"), "\n")
	marked := "\n" + OutputMark + strings.TrimRight(first, " \r")
	count := func(text string) int { return strings.Count("\n"+text, marked) }
	return first != "" && count(source) > count(c.source)
}

func describe(output gjson.Result) string {
	var lines []string
	switch output.Get("output_type").Str {
	case "stream":
		return joined(output.Get("text"))
	case "error":
		for _, frame := range output.Get("traceback").Array() {
			lines = append(lines, frame.Str)
		}
		if len(lines) == 0 {
			return output.Get("ename").Str + ": " + output.Get("evalue").Str
		}
		return strings.Join(lines, "\n")
	}
	text := joined(output.Get("data.text/plain"))
	output.Get("data").ForEach(func(mediaType, _ gjson.Result) bool {
		if text == "" || strings.HasPrefix(mediaType.Str, "image/") {
			lines = append(lines, "["+mediaType.Str+"] ")
		}
		return true
	})
	return strings.Join(lines, "") + text
}
