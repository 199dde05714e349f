package alias

import (
	"maps"
	"slices"
	"strings"
)

// reshapeFetch takes the one URL in Gemini CLI's prompt.
func reshapeFetch(_ string, args object) {
	prompt, _ := get[string](args, "prompt")
	urls := slices.DeleteFunc(strings.Fields(prompt), func(word string) bool {
		return !strings.HasPrefix(word, "https://") && !strings.HasPrefix(word, "http://")
	})
	if len(urls) == 1 {
		fill(args, "url", strings.TrimRight(urls[0], ".,;:?!"))
	}
}

// reshapeTodos leaves out cancelled steps, for which we have no status.
func reshapeTodos(_ string, args object) {
	todos, ok := take[[]object](args, "todos")
	if !ok {
		return
	}
	kept := []object{}
	for _, todo := range todos {
		switch status, _ := get[string](todo, "status"); fold(status) {
		case "cancelled", "canceled":
			continue
		case "done":
			todo["status"] = encode("completed")
		case "inprogress", "in-progress":
			todo["status"] = encode("in_progress")
		}
		kept = append(kept, todo)
	}
	fill(args, "todos", kept)
}

func reshapeTask(_ string, args object) {
	if agent, _ := get[string](args, "agent"); agent == "general-purpose" {
		delete(args, "agent")
	}
	if isolation, _ := get[string](args, "isolation"); isolation == "worktree" {
		delete(args, "isolation")
		fill(args, "isolate", true)
	}
}

// reshapeQuestion takes a list of one question, and options that are a label with a description.
func reshapeQuestion(_ string, args object) {
	if questions, _ := get[[]object](args, "questions"); len(questions) == 1 {
		delete(args, "questions")
		maps.Copy(args, questions[0])
	}
	for _, key := range []string{"multiSelect", "multiple"} {
		if multiple, ok := take[bool](args, key); ok {
			fill(args, "allow_multiple", multiple)
		}
	}
	options, ok := take[[]struct{ Label, Description string }](args, "options")
	if !ok {
		return
	}
	texts := make([]string, len(options))
	for i, option := range options {
		texts[i] = strings.TrimSuffix(option.Label+": "+option.Description, ": ")
	}
	fill(args, "options", texts)
}
