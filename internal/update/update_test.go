package update

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheLatestVersionIsLookedUpOnceADay(t *testing.T) {
	// A directory with this layout is a module proxy.
	proxy := t.TempDir()
	publish := func(version string) {
		dir := filepath.Join(proxy, "example.com", "agent", "@v")
		_ = os.MkdirAll(dir, 0o700)
		for name, text := range map[string]string{"list": version, version + ".info": `{"Version":"` + version + `"}`, version + ".mod": "module example.com/agent\n"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	for name, value := range map[string]string{"GOPROXY": "file://" + proxy, "GOSUMDB": "off", "GONOPROXY": "none", "GOMODCACHE": t.TempDir()} {
		t.Setenv(name, value)
	}
	file := filepath.Join(t.TempDir(), "update.json")
	newer := func(current, file string) string {
		check := Start("example.com/agent", current, file)
		<-check.done
		return check.Newer()
	}
	if got := newer("v1.0.0", filepath.Join(t.TempDir(), "update.json")); got != "" {
		t.Errorf("with nothing published, got %q", got)
	}
	publish("v1.2.0")
	first := newer("v1.0.0", file)
	publish("v1.3.0")
	if again, current := newer("v1.0.0", file), newer("v1.2.0", file); first != "v1.2.0" || again != first || current != "" {
		t.Errorf("got %q, then %q, and %q when up to date", first, again, current)
	}
}
