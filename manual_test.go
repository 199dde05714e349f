package zettcode_test

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheManualsLinksWorkInTheArchive(t *testing.T) {
	t.Parallel()
	shipped := strings.Fields(regexp.MustCompile(`SHIPPED := (.*)`).FindStringSubmatch(string(must(os.ReadFile("Makefile"))))[1])
	code, link := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`"), regexp.MustCompile(`\]\(([^):#]+)[)#]`)
	for _, page := range append(must(filepath.Glob("docs/*.md")), "README.md", "CHANGELOG.md") {
		prose := code.ReplaceAllString(string(must(os.ReadFile(page))), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			target := path.Join(filepath.Dir(page), match[1])
			has := func(pattern string) bool {
				return must(path.Match(pattern, target)) || strings.HasPrefix(target, pattern+"/")
			}
			if _, err := os.Stat(target); err != nil || !slices.ContainsFunc(shipped, has) {
				t.Errorf("%s links to %s, which the archive lacks", page, target)
			}
		}
	}
}
