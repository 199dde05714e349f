package agent

import (
	"runtime"
	"slices"
	"time"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/models"
	"github.com/zettcode/zettcode/internal/prompts"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/tools"
)

// SampleRequest returns a run's request without its messages, and with nothing of the user's:
// it goes to models that the workspace may not be meant for.
func SampleRequest(model models.Model, settings *config.Config) providers.Request {
	offered := slices.DeleteFunc(slices.Concat(tools.FileTools(), tools.ShellTools()), func(tool tools.Tool) bool { return !profile{}.offers(tool, model) })
	for i := range offered {
		offered[i].BuiltIn = true
	}
	listPatching(offered, model.Model.Model)
	request := providers.Request{
		SessionID: "zettcode-check", System: prompts.System("", "/project", runtime.GOOS, time.Now()),
		Effort: settings.ReasoningEffort.Nearest(model.ReasoningEfforts), Sequential: !settings.ParallelToolCall,
	}
	for _, tool := range offered {
		if !tool.Unlisted {
			request.Tools = append(request.Tools, tool.Spec())
		}
	}
	return request
}
