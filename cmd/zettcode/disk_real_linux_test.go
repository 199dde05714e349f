//go:build real

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/providers/scripted"
)

func TestRealFullDisk(t *testing.T) {
	if c := inNamespaces(t); c != nil {
		c.sh(fmt.Sprintf("mount -t tmpfs -o size=2m none %[1]s; mount -t tmpfs -o size=64k none %[2]s; echo precious > %[2]s/f", c.home, c.work))
		defer c.sh("umount -l " + c.home + " " + c.work)
		grow := scripted.Call("edit_file", fmt.Sprintf(`{"path":"f","edits":[{"old_text":"precious","new_text":%q}]}`, strings.Repeat("x", 100_000)))
		model := c.script(grow, scripted.Say("ok"), scripted.Call("run_shell", `{"command":"cat /dev/zero > ~/ballast"}`), scripted.Say("back"))
		c.command("run", "edit").expect(0, "no space left on device")
		if left, _ := os.ReadDir(c.work); c.read("f") != "precious\n" || len(left) != 1 {
			t.Errorf("the workspace holds %v", left)
		}

		c.command("run", "-c", "--permission", "full", "fill").expect(1, "session store", "the disk has room")
		// The store gave back its log's room when it closed.
		c.sh("cat /dev/zero >> " + c.home + "/ballast || true")
		c.command("run", "-c", "lost").expect(1, "the disk has room")
		c.command("models", "add", "other").expect(2, "cannot be saved", "no space")
		c.check(os.Remove(filepath.Join(c.home, "ballast")))
		c.command("run", "-c", "again").expect(0, "back")
		if sent := model.Requests()[3].Messages; sent[0].Text() != "edit" || sent[4].Text() != "fill" {
			t.Error("the conversation is not whole")
		}
	}
}

func TestRealReadOnlyHome(t *testing.T) {
	if c := inNamespaces(t); c != nil {
		model := c.script(scripted.Say("ok"))
		c.sh(fmt.Sprintf("mount --bind %[1]s %[1]s; mount -o remount,ro,bind %[1]s", c.home))
		defer c.sh("umount -l " + c.home)
		c.command("run", "hi").expect(1, "read-only file system", "set store to another directory")
		c.command("doctor").expect(1, "✗ store")
		if len(model.Requests()) > 0 {
			t.Error("the run went on without a store")
		}
	}
}
