package sandbox

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zettcode/zettcode/internal/safefile"
)

// cacheVariables move what builds write outside the project, each to a directory of this name.
var cacheVariables = [][2]string{
	{"GOCACHE", "go-build"}, {"GOLANGCI_LINT_CACHE", "golangci-lint"}, {"STATICCHECK_CACHE", "staticcheck"}, {"GOPLSCACHE", "gopls"},
	{"npm_config_cache", "npm"}, {"NPM_CONFIG_CACHE", "npm"}, {"PIP_CACHE_DIR", "pip"}, {"UV_CACHE_DIR", "uv"}, {"CCACHE_DIR", "ccache"},
	{"YARN_GLOBAL_FOLDER", "yarn"}, {"pnpm_config_store_dir", "pnpm"}, {"BUN_INSTALL_CACHE_DIR", "bun"}, {"GRADLE_USER_HOME", "gradle"},
}

// buildEnvironment points build tools at caches of their own, so that a confined command cannot poison the user's.
func (p *resolvedPolicy) buildEnvironment(env []string, downloads bool) []string {
	p.seeded.Do(func() { p.toolSettings = p.setUpCaches(env, downloads) })
	if !downloads {
		env = offline(env)
	}
	return override(env, p.toolSettings)
}

func (p *resolvedPolicy) setUpCaches(env []string, downloads bool) []string {
	settings := []string{"npm_config_update_notifier=false"}
	if p.caches == "" {
		return settings
	}
	for _, variable := range cacheVariables {
		settings = append(settings, variable[0]+"="+filepath.Join(p.caches, variable[1]))
	}
	// Maven finds its repository, and the settings that may hold passwords, in the home directory.
	if !strings.ContainsAny(p.caches+p.home, " \t") {
		settings = append(settings, extend(env, "MAVEN_OPTS", "-Duser.home="+filepath.Join(p.caches, "maven")+
			" -Dmaven.repo.local.tail="+filepath.Join(p.home, ".m2", "repository")+" -Daether.connector.http.useSystemProperties=true"))
	}
	if !downloads {
		return settings // Go and cargo just read what the user has
	}
	// Through a root, since commands can plant symlinks in the caches.
	caches, err := os.OpenRoot(p.caches)
	if err != nil {
		return settings
	}
	defer caches.Close()
	return slices.Concat(settings, p.goDownloads(env), p.cargoDownloads(env, caches), p.npmRegistries(env, caches))
}

// buildElsewhere moves out of a read-only workspace what builds and tests would write there.
func (p *resolvedPolicy) buildElsewhere(env []string) []string {
	settings := []string{"GIT_OPTIONAL_LOCKS=0"}
	if p.caches != "" {
		own := filepath.Join(p.caches, "workspaces", fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(p.workspace))))
		settings = append(settings, "CARGO_TARGET_DIR="+filepath.Join(own, "target"), "RUFF_CACHE_DIR="+filepath.Join(own, "ruff"),
			"MYPY_CACHE_DIR="+filepath.Join(own, "mypy"), "COVERAGE_FILE="+filepath.Join(own, "coverage"),
			extend(env, "PYTEST_ADDOPTS", "-o "+strconv.Quote("cache_dir="+filepath.Join(own, "pytest"))))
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

// cargoDownloads gives cargo a home of its own, with the user's settings. A failure leaves cargo with its defaults.
func (p *resolvedPolicy) cargoDownloads(env []string, caches *os.Root) []string {
	users := cmp.Or(lookup(env, "CARGO_HOME"), filepath.Join(p.home, ".cargo"))
	link := func(below string) {
		_ = caches.MkdirAll(filepath.Join("cargo", filepath.Dir(below)), 0o700)
		_ = caches.Symlink(filepath.Join(users, below), filepath.Join("cargo", below))
	}
	if safefile.Exists(filepath.Join(users, "config.toml")) {
		link("config.toml")
	}
	// With links to the crates that the user has and their index, a locked build needs no network.
	if safefile.Exists(filepath.Join(p.workspace, "Cargo.toml")) {
		for _, dir := range []string{"registry/cache", "registry/index"} {
			_ = fs.WalkDir(os.DirFS(users), dir, func(below string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Type().IsRegular() && !safefile.Exists(filepath.Join(p.caches, "cargo", below)) {
					link(below)
				}
				return nil
			})
		}
	}
	return []string{"CARGO_HOME=" + filepath.Join(p.caches, "cargo")}
}

// npmRegistries gives npm the registries of the user's settings, which are hidden for their tokens.
func (p *resolvedPolicy) npmRegistries(env []string, caches *os.Root) []string {
	var kept []byte
	for line := range strings.Lines(safefile.ReadSmall(cmp.Or(lookup(env, "NPM_CONFIG_USERCONFIG"), filepath.Join(p.home, ".npmrc")))) {
		name, value, _ := strings.Cut(line, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		registry, err := url.Parse(value)
		if err == nil && registry.User == nil && registry.RawQuery == "" && (name == "registry" || strings.HasPrefix(name, "@") && strings.HasSuffix(name, ":registry")) {
			kept = fmt.Appendf(kept, "%s=%s\n", name, value)
		}
	}
	_ = caches.Remove("npmrc")
	if kept == nil || caches.WriteFile("npmrc", kept, 0o600) != nil {
		return nil
	}
	return []string{"NPM_CONFIG_USERCONFIG=" + filepath.Join(p.caches, "npmrc")}
}

func lookup(env []string, name string) (value string) {
	for _, setting := range env {
		if rest, ok := strings.CutPrefix(setting, name+"="); ok {
			value = rest
		}
	}
	return value
}
