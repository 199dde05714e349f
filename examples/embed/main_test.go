package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestItBuildsAndRunsAsAModuleOfItsOwn(t *testing.T) {
	const sdk = "github.com/zettcode/zettcode"
	root, _ := filepath.Abs("../..")
	dir := t.TempDir()
	for _, path := range []string{"main.go", filepath.Join(root, "go.sum"), filepath.Join(root, "go.mod")} {
		data, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, filepath.Base(path)), data, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	run := func(env string, words ...string) string {
		command := exec.Command(words[0], words[1:]...)
		command.Dir, command.Env = dir, append(os.Environ(), env)
		printed, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", words, err, printed)
		}
		return string(printed)
	}
	run("GOWORK=off", "go", "mod", "edit", "-module=example.com/app", "-require="+sdk+"@v0.0.0", "-replace="+sdk+"="+root)
	run("CGO_ENABLED=0", "go", "build", "-ldflags=-s -w", "-o", "app.exe", ".")
	printed := run("HOME="+t.TempDir(), filepath.Join(dir, "app.exe"))
	if want := "reading ticket 7|allowing git --version|Ticket 7 asks for paging.|"; strings.ReplaceAll(printed, "\n", "|") != want {
		t.Errorf("printed %q", printed)
	}
}
