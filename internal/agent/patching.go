package agent

import (
	"slices"
	"strings"

	"github.com/zettcode/zettcode/tools"
)

const applyPatch = "apply_patch"

// replacedByPatch are the tools whose work apply_patch can do.
func replacedByPatch() []string { return []string{"edit_file", "write_file", "delete_file"} }

// listPatching shows apply_patch to a model that is trained on it, in place of the tools that it replaces,
// and to any model that has no edit_file. All of them can still be called.
func listPatching(offered []tools.Tool, model string) {
	at := slices.IndexFunc(offered, func(tool tools.Tool) bool { return tool.BuiltIn && tool.Name == applyPatch })
	trained, freeForm := patchTraining(model)
	if at < 0 || !trained && slices.ContainsFunc(offered, func(tool tools.Tool) bool { return tool.Name == "edit_file" }) {
		return
	}
	offered[at].Unlisted = false
	if !freeForm {
		offered[at].Grammar = ""
	}
	for i, tool := range offered {
		offered[i].Unlisted = tool.Unlisted || trained && slices.Contains(replacedByPatch(), tool.Name)
	}
}

// patchTraining tells by a model's id whether it knows the patch format, and whether it knows free-form tools.
// Servers of gpt-oss may drop such a tool without a word.
func patchTraining(model string) (trained, freeForm bool) {
	model = strings.ToLower(model)
	_, version, _ := strings.Cut(model, "gpt")
	version = strings.TrimLeft(version, "-_")
	freeForm = strings.Contains(model, "codex") || strings.IndexAny(version, "56789") == 0
	return freeForm || strings.HasPrefix(version, "4.1") || strings.HasPrefix(version, "oss"), freeForm
}
