package schema

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/internal/plain"
)

// ArgSummary returns the first argument that reads as words, in parentheses, to tell calls of one tool apart. It never shows JSON.
func ArgSummary(arguments json.RawMessage) (summary string) {
	gjson.ParseBytes(arguments).ForEach(func(_, value gjson.Result) bool {
		// Cutting a long text could leave half a key, which nothing would hide.
		if words := strings.TrimSpace(value.Str); words != "" && len(words) <= 120 && !strings.ContainsAny(words, "{[") {
			summary = "(" + plain.Line(words, len(words)) + ")"
		}
		return summary == ""
	})
	return summary
}
