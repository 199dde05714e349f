package bash

import (
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

// ChangesItsOperands reports whether the program is one of the common ones that do nothing but change the files that they are given.
func (c Command) ChangesItsOperands() bool {
	return plain.Listed("cp mv mkdir rmdir touch tee ln chmod truncate rm unlink sed", c.Program())
}

// EditsInPlace reports whether the command is sed -i or perl -i.
func (c Command) EditsInPlace() bool {
	return plain.Listed("sed perl", c.Program()) &&
		slices.ContainsFunc(c.Words, func(w Word) bool { return strings.HasPrefix(w.Text, "--in") || w.HasShortOption('i') })
}

// Operands returns the arguments that may name a file, the value of --option=value among them. Of sed it leaves out the script.
// Those of a command that only sets variables are their values.
// Known is false if sed's script might itself write a file or run a command.
func (c Command) Operands() (operands []Word, known bool) {
	switch {
	case len(c.Words) == 0:
		for _, assign := range c.Assigns {
			operands = append(operands, assign.Value)
		}
		return operands, true
	case c.Program() == "sed":
		return sedFiles(c.Words[1:])
	case plain.Listed("echo printf", c.Program()):
		return nil, true
	}
	for i, word := range c.Words[1:] {
		// To name a file in order to skip it is no use of it.
		if strings.HasPrefix(word.Text, "--exclude") && !strings.HasPrefix(word.Text, "--exclude-from") || plain.Listed("--exclude --exclude-dir", c.Words[i].Text) {
			continue
		}
		if strings.HasPrefix(word.Text, "-") && !word.Dynamic {
			// A value can also be joined to a short option, as in -t/etc.
			_, value, found := strings.Cut(word.Text, "=")
			if at := strings.IndexAny(word.Text, "/."); !found && at > 0 {
				value = word.Text[at:]
			}
			word.Text = value
		}
		if word.Text != "" || word.Dynamic {
			operands = append(operands, word)
		}
	}
	return operands, true
}

// Outputs returns the files that options such as -o name, for the common programs that write there.
func (c Command) Outputs() []Word {
	options := "-o --output"
	switch {
	case c.Program() == "git":
		options = "--output"
	case !plain.Listed("go sort cc gcc g++ clang clang++ rustc curl", c.Program()):
		return nil
	}
	return slices.DeleteFunc(c.Values(options), func(w Word) bool { return w.IsLiteral() && w.Text == "/dev/null" })
}

// Values returns the value of each use of some options, which are parted by spaces.
func (c Command) Values(options string) (values []Word) {
	for i, word := range c.Words {
		name, value, joined := strings.Cut(word.Text, "=")
		switch {
		case !plain.Listed(options, name):
			continue
		case joined:
			word.Text = value
		case i+1 < len(c.Words):
			word = c.Words[i+1]
		}
		values = append(values, word)
	}
	return values
}

// DangerousOptions returns the options with which a common program runs any other, or deletes files.
func (c Command) DangerousOptions() (found []string) {
	words, options := c.Words, ""
	switch c.Program() {
	case "find":
		options = "-exec -execdir -ok -okdir -delete -fprint -fprint0 -fprintf -fls"
	case "fd", "fdfind":
		options = "-x -X --exec --exec-batch"
	case "rg":
		options = "--pre"
	case "sort":
		options = "--compress-program"
	case "go":
		options = "-exec --exec -toolexec --toolexec -vettool --vettool"
	case "make":
		options = "-f --file --makefile --eval"
	case "git":
		options = "--upload-pack --receive-pack --exec --exec-path --config-env"
		// After the subcommand, -c means something else.
		own := words[1 : 1+len(words)-len(c.withoutGitOptions().Words)]
		if slices.ContainsFunc(own, func(w Word) bool { return w.Text == "-c" }) {
			found = append(found, "-c")
		}
	}
	for _, word := range words {
		if name, _, _ := strings.Cut(word.Text, "="); plain.Listed(options, name) {
			found = append(found, name)
		}
	}
	return found
}
