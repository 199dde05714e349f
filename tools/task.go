package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// Assignment is the work of one subagent.
type Assignment struct {
	Description string `json:"description" jsonschema_description:"A few words, for the user."`
	Prompt      string `json:"prompt"`
	Agent       string `json:"agent,omitempty"`
	Model       string `json:"model,omitempty"`
	Isolate     bool   `json:"isolate,omitempty" jsonschema_description:"Work in a copy of the repository; the changes are merged at the end."`
	// Worker is in the schema only where there are workers.
	Worker string `json:"-"`
}

type workerAssignment struct {
	Assignment
	On string `json:"worker,omitempty" jsonschema_description:"Run it isolated on this machine, or on \"any\"."`
}

// TaskChoices is what the model can choose from.
type TaskChoices struct {
	// Agents has a line for each.
	Agents          string
	Models, Workers []string
}

// Task returns the tool that runs a subagent.
func Task(choices TaskChoices) Tool {
	description := "Give a self-contained job to a subagent and get its last answer. It sees only your prompt: say the goal, what you know and what to report. " +
		"Use it for wide searches and for independent work; several in one reply run at once. Agents:\n" + choices.Agents
	if len(choices.Models) > 1 {
		description += "\nModels: " + plain.List(choices.Models)
	}
	traits := Traits{Kind: messages.ToolSubagent, ParentOnly: true, BuiltIn: true}
	if len(choices.Workers) == 0 {
		return Define("task", description, Delegates, prepareTask).With(traits)
	}
	return Define("task", description+"\nWorkers: "+plain.List(choices.Workers), Delegates, func(workspace string, args workerAssignment) (Call, error) {
		args.Worker = args.On
		return prepareTask(workspace, args.Assignment)
	}).With(traits)
}

func prepareTask(_ string, work Assignment) (Call, error) {
	if plain.IsBlank(work.Prompt) {
		return Call{}, errors.New("prompt is empty: the subagent knows nothing else")
	}
	work.Description = cmp.Or(plain.Line(work.Description, subjectBytes), plain.Line(work.Prompt, subjectBytes))
	action := messages.Action{Doing: "Delegating", Done: "Delegated", Subject: work.Description}
	if work.Agent != "" {
		action.Detail = fmt.Sprintf("(%s)", plain.Line(work.Agent, subjectBytes))
	}
	return Call{Action: action, Target: cmp.Or(strings.TrimSpace(work.Agent), "coding"), Run: func(ctx context.Context, env *Env) (Result, error) {
		work := work
		work.Description, work.Prompt = env.Secrets.RedactKnown(work.Description), env.Secrets.RedactKnown(work.Prompt)
		return env.Delegate(ctx, work)
	}}, nil
}
