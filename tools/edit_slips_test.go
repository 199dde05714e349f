package tools

import (
	"fmt"
	"strings"
	"testing"
)

func TestEditTakesLookAlikesAndKeepsTheirBytes(t *testing.T) {
	var curly, straight strings.Builder
	for i := range 300 {
		fmt.Fprintf(&curly, "%d: it’s “old” — a’s\n", i)
		fmt.Fprintf(&straight, "%d: it's \"old\" - a's\n", i)
	}
	renew := func(text string) string { return strings.ReplaceAll(text, "old", "new") }
	checkEdits(t, "look-alike characters", map[string]editCase{
		"quotes":          {"say “it’s old”\n", `"it's old"`, `"it's new"`, "say “it’s new”\n"},
		"the other way":   {"say \"old\"\n", "“old”", "“new”", "say \"new\"\n"},
		"changed on":      {"“a” ’\n", "“a” '", "\"a\" '", "\"a\" ’\n"},
		"spaces and dots": {"1\u00a0kg… –\r\nb\r\n", "1 kg... -\nb", "2 kg... -\nc\nb", "2\u00a0kg… –\r\nc\r\nb\r\n"},
		"full width":      {"甲，乙（丙）\n", "甲,乙(丙)", "甲,丁(丙)", "甲，丁（丙）\n"},
		"decomposed":      {"cafe\u0301 a\n", "café a", "café b", "cafe\u0301 b\n"},
		"invisible":       {"\u200ba\u200bb c\u200b", "ab c", "ab d", "\u200ba\u200bb d\u200b"},
		"and whitespace":  {"\tif a {\n\t\tsay(“old”)\n\t}\n", "  if a {\n    say(\"old\")\n  }", "  if a {\n    say(\"new\")\n  }", "\tif a {\n\t\tsay(“new”)\n\t}\n"},
		"many changes":    {curly.String(), straight.String(), renew(straight.String()), renew(curly.String())},
	})
	s := newScratch(t, "f", "it’s\nit’s\n", "g", "it’s\nit‘s\n", "h", "it’s\nit's\n")
	s.fails(EditFile(), replacing("f", "it's", "x"), "matches 2 times, from lines 1, 2")
	s.fails(EditFile(), replacing("g", "it's", "x"), "2 places look like it", "1\tit’s")
	s.succeeds(EditFile(), editFileArgs{Path: "f", Edits: []edit{{OldText: "it's", NewText: "he's", ReplaceAll: true}}})
	s.holds("f", "he’s\nhe’s\n")
	s.succeeds(EditFile(), replacing("h", "it's", "x"))
	s.holds("h", "it’s\nx\n")
}

func TestAFailedEditNamesTheLinesOnDisk(t *testing.T) {
	s := newScratch(t, "f", "top\ntwice\ntwice\nthe last line\n")
	failing := func(old string) editFileArgs { return replacing("f", "top", "new\nnew\nnew", old, "x") }
	s.fails(EditFile(), failing("twice"), "edits[1]", "lines 2, 3")
	s.fails(EditFile(), failing("the lost line"), "line 4", "4\tthe last line")
	s.fails(EditFile(), failing("top\ntwice"), "an earlier edit of this call changes it")
	s.fails(EditFile(), failing("new"), "3 times once the earlier edits are made")
}
