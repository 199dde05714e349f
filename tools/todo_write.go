package tools

import (
	"context"
	"fmt"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

type todoWriteArgs struct {
	Todos []messages.Todo `json:"todos"`
}

// TodoWrite returns the tool with which the model keeps its plan.
func TodoWrite() Tool {
	const description = "Replace your todo list, which the user sees. Use it for work of three steps or more. " +
		"Send the whole list, keep one item in_progress, and mark each completed as soon as it is."
	return Define("todo_write", description, Reads, func(_ string, args todoWriteArgs) (Call, error) {
		completed := 0
		for i, todo := range args.Todos {
			if plain.IsBlank(todo.Content) {
				return Call{}, fmt.Errorf("todos[%d].content is empty: describe the step or leave it out", i)
			}
			if todo.Status == messages.TodoCompleted {
				completed++
			}
		}
		progress := fmt.Sprintf("%d of %d done", completed, len(args.Todos))
		return Call{
			Action: messages.Action{Doing: "Updating", Done: "Updated", Subject: "the todo list"},
			Run: func(context.Context, *Env) (Result, error) {
				return Result{Text: "Saved the list: " + progress + ".", Display: messages.Display{Summary: progress, Todos: &args.Todos}}, nil
			},
		}, nil
	}).With(Traits{Kind: messages.ToolThink, ParentOnly: true})
}
