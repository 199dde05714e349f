package sandbox

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/zettcode/zettcode/internal/safefile"
)

// cacheVariables move what builds write outside the project, each to a directory of this name.
var cacheVariables = [][2]string{
	{"GOCACHE", "go-build"}, {"GOLANGCI_LINT_CACHE", "golangci-lint"}, {"STATICCHECK_CACHE", "staticcheck"},
	{"npm_config_cache", "npm"}, {"NPM_CONFIG_CACHE", "npm"}, {"PIP_CACHE_DIR", "pip"}, {"UV_CACHE_DIR", "uv"}, {"CCACHE_DIR", "ccache"},
}

// buildEnvironment points build tools at caches of their own, so that a confined command cannot poison the user's.
func (p *Policy) buildEnvironment(env []string) []string {
	resolved := p.resolved()
	settings := []string{"npm_config_update_notifier=false"}
	if resolved.caches != "" {
		for _, variable := range cacheVariables {
			settings = append(settings, variable[0]+"="+filepath.Join(resolved.caches, variable[1]))
		}
	}
	switch {
	case !p.options.Network:
		// Nothing can be downloaded, so Go and cargo just read what the user has.
		settings = append(settings, "CARGO_NET_OFFLINE=true")
	case resolved.caches != "":
		settings = append(settings, resolved.goDownloads(env)...)
		settings = append(settings, resolved.cargoDownloads(env))
	}
	return override(env, settings)
}

// buildElsewhere moves out of a read-only workspace what builds and tests would write there.
func (p *resolvedPolicy) buildElsewhere(env []string) []string {
	settings := []string{"GIT_OPTIONAL_LOCKS=0"}
	if p.caches != "" {
		own := filepath.Join(p.caches, "workspaces", fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(p.workspace))))
		settings = append(settings, "CARGO_TARGET_DIR="+filepath.Join(own, "target"), "RUFF_CACHE_DIR="+filepath.Join(own, "ruff"),
			"MYPY_CACHE_DIR="+filepath.Join(own, "mypy"), "COVERAGE_FILE="+filepath.Join(own, "coverage"),
			"PYTEST_ADDOPTS="+strings.TrimSpace(lookup(env, "PYTEST_ADDOPTS")+" -o "+strconv.Quote("cache_dir="+filepath.Join(own, "pytest"))))
	}
	return override(env, settings)
}

// goDownloads gives Go a module cache of its own, filled from the user's before the network.
func (p *resolvedPolicy) goDownloads(env []string) []string {
	config, _ := os.UserConfigDir()
	// The toolchain's defaults lie beside its bin directory, and the user's settings override them.
	program, _ := exec.LookPath("go")
	defaults := filepath.Join(cmp.Or(lookup(env, "GOROOT"), filepath.Dir(filepath.Dir(safefile.RealPath(cmp.Or(program, "/"))))), "go.env")
	saved := strings.Split(safefile.ReadSmall(defaults)+"\n"+safefile.ReadSmall(cmp.Or(lookup(env, "GOENV"), filepath.Join(config, "go", "env"))), "\n")
	setting := func(name, standard string) string { return cmp.Or(lookup(env, name), lookup(saved, name), standard) }

	path, _, _ := strings.Cut(setting("GOPATH", filepath.Join(p.home, "go")), string(filepath.ListSeparator))
	downloaded := url.URL{Scheme: "file", Path: filepath.Join(setting("GOMODCACHE", filepath.Join(path, "pkg", "mod")), "cache", "download")}
	return []string{
		"GOPATH=" + filepath.Join(p.caches, "go"),
		"GOMODCACHE=" + filepath.Join(p.caches, "go", "pkg", "mod"),
		"GOPROXY=" + downloaded.String() + "," + setting("GOPROXY", "direct"),
	}
}

// cargoDownloads gives cargo a home of its own, with the user's settings.
func (p *resolvedPolicy) cargoDownloads(env []string) string {
	own := filepath.Join(p.caches, "cargo")
	// Through a root, since commands can plant symlinks in the caches. A failure leaves cargo with its defaults.
	if config := filepath.Join(cmp.Or(lookup(env, "CARGO_HOME"), filepath.Join(p.home, ".cargo")), "config.toml"); exists(config) {
		if caches, err := os.OpenRoot(p.caches); err == nil {
			_ = caches.Mkdir("cargo", 0o700)
			_ = caches.Symlink(config, filepath.Join("cargo", "config.toml"))
			_ = caches.Close()
		}
	}
	return "CARGO_HOME=" + own
}

func lookup(env []string, name string) (value string) {
	for _, setting := range env {
		if rest, ok := strings.CutPrefix(setting, name+"="); ok {
			value = rest
		}
	}
	return value
}
