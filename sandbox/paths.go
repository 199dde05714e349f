package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/safefile"
)

// homeCredentials are where programs keep logins, below the home directory.
var homeCredentials = []string{
	".ssh", ".gnupg", ".netrc", "_netrc", ".authinfo", ".password-store", ".vault-token", ".pki", ".env", ".secrets",
	".local/share/keyrings", ".local/share/kwalletd", "Library/Keychains",
	// Databases and mail.
	".pgpass", ".pg_service.conf", ".my.cnf", ".mylogin.cnf", ".dbt/profiles.yml", ".snowsql", ".snowflake", ".msmtprc", ".thunderbird",
	// Clouds.
	".aws", ".azure", ".kube", ".oci", ".s3cfg", ".boto", ".passwd-s3fs", ".gsutil", ".mc", ".aliyun", ".databrickscfg", ".fly/config.yml",
	".terraform.d/credentials.tfrc.json", ".terraformrc", ".pulumi/credentials.json", ".cloudflared", ".wrangler/config", ".railway/config.json",
	".sentryclirc", ".doppler", ".modal.toml", ".local/share/com.vercel.cli", "AppData/Roaming/gcloud",
	// Git and registries.
	".git-credentials", ".subversion/auth", ".docker/config.json", ".dockercfg", ".npmrc", ".pypirc", ".gem/credentials", ".local/share/gem/credentials",
	".cargo/credentials", ".cargo/credentials.toml", ".m2/settings.xml", ".m2/settings-security.xml", ".gradle/gradle.properties",
	".ivy2/.credentials", ".sbt/.credentials", ".composer/auth.json", ".hex/hex.config", ".local/share/uv/credentials",
	".cache/huggingface/token", ".cache/huggingface/stored_tokens", ".huggingface/token", ".kaggle", "AppData/Roaming/GitHub CLI",
	// Other agents.
	".codex/auth.json", ".claude/.credentials.json", ".claude.json", ".gemini/oauth_creds.json", ".gemini/.env", ".qwen/oauth_creds.json",
	".pi/agent/auth.json", ".local/share/opencode/auth.json", ".local/share/crush/crush.json", ".aider.conf.yml", ".continue", ".cursor/mcp.json", ".mcp-auth",
	// What was typed.
	".bash_history", ".zsh_history", ".zhistory", ".sh_history", ".history", ".local/share/fish/fish_history", ".local/share/atuin", ".zsh_sessions",
	".python_history", ".node_repl_history", ".irb_history", ".psql_history", ".mysql_history", ".sqlite_history", ".rediscli_history", ".viminfo",
	// Browsers.
	".mozilla", "Library/Cookies", "Library/Safari", "Library/Application Support/Firefox", "Library/Application Support/Google/Chrome",
	"Library/Application Support/BraveSoftware", "Library/Application Support/Microsoft Edge",
}

// configCredentials lie below ~/.config and $XDG_CONFIG_HOME.
var configCredentials = []string{
	"gcloud", "doctl", "hcloud", "scw", "rclone", "gh", "hub", "glab-cli", "git/credentials", "containers/auth.json", "helm/registry", "github-copilot",
	"op", "Bitwarden CLI", "sops/age", "stripe", "netlify", "ngrok", ".wrangler/config", "configstore/firebase-tools.json", "composer/auth.json", "pypoetry/auth.toml",
	"google-chrome", "chromium", "BraveSoftware", "microsoft-edge", "mozilla",
}

// homeHarmless are the hidden places in the home directory that hold only programs, packages, and instructions for agents.
var homeHarmless = []string{
	".cargo/registry", ".cargo/git", ".cargo/bin", ".rustup", ".m2/repository", ".m2/wrapper", ".gradle/caches", ".gradle/wrapper", ".ivy2/cache", ".sdkman/candidates",
	".npm/_cacache", ".npm/_npx", ".npm-global", ".nvm/versions", ".volta/tools", ".bun/install", ".yarn/berry/cache", ".pnpm-store", ".nuget/packages", ".pub-cache/hosted",
	".pyenv/versions", ".rbenv/versions", ".asdf/installs", ".gem/ruby", ".conda/envs", ".conda/pkgs", ".virtualenvs", ".venv", ".hex/packages", ".cabal/packages", ".opam",
	".local/bin", ".local/lib", ".local/include", ".local/share/pnpm", ".local/share/mise/installs", ".local/share/uv/python", ".local/share/uv/tools", ".local/share/virtualenvs",
	".cache/go-build", ".cache/pip", ".cache/uv", ".cache/pypoetry", ".cache/yarn", ".cache/deno", ".cache/node-gyp", ".cache/ms-playwright", ".cache/huggingface/hub",
	"Library/Caches/go-build", "Library/Caches/pip", "Library/Caches/pypoetry", "Library/Python", "Library/pnpm", "AppData/Local/Programs",
	".agents/skills", ".zettcode/skills", ".zettcode/commands", ".zettcode/agents", ".zettcode/plugins", ".zettcode/AGENTS.md",
	".claude/skills", ".claude/commands", ".claude/agents", ".claude/plugins", ".claude/CLAUDE.md", ".codex/skills", ".codex/AGENTS.md",
	".editorconfig", ".gitignore", ".gitignore_global", ".config/git/ignore", ".tool-versions",
}

// movedCredentials are variables that name another place for them, each with the file's name if it names a directory.
var movedCredentials = [][2]string{
	{"AWS_SHARED_CREDENTIALS_FILE"}, {"AZURE_CONFIG_DIR"}, {"CLOUDSDK_CONFIG"}, {"GOOGLE_APPLICATION_CREDENTIALS"},
	{"KUBECONFIG"}, {"GNUPGHOME"}, {"NETRC"}, {"GH_CONFIG_DIR"}, {"NPM_CONFIG_USERCONFIG"},
	{"DOCKER_CONFIG", "config.json"}, {"CARGO_HOME", "credentials.toml"}, {"XDG_RUNTIME_DIR", "containers/auth.json"},
	{claudeDir, ".credentials.json"}, {claudeDir, ".claude.json"},
}

// claudeDir is the variable that names another place for ~/.claude.
const claudeDir = "CLAUDE_CONFIG_DIR"

// protectedNames are protected wherever they stand in a writable tree.
var protectedNames = []string{".git", ".zettcode", ".agents", ".claude", ".cursorignore", ".geminiignore", ".claudeignore"}

// homeProtected are read by shells, git and agents when they start.
var homeProtected = []string{
	".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases",
	".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout", ".cshrc", ".tcshrc", ".kshrc", ".login",
	".config/fish", ".config/nushell", ".config/powershell", "Documents/PowerShell", "Documents/WindowsPowerShell",
	".gitconfig", ".config/git", ".zettcode", ".agents", ".claude",
}

func credentials(home string) []string {
	paths := slices.Concat(
		joinAll(home, homeCredentials...),
		joinAll(filepath.Join(home, ".config"), configCredentials...),
		joinAll(os.Getenv("XDG_CONFIG_HOME"), configCredentials...),
	)
	for _, moved := range movedCredentials {
		for _, path := range filepath.SplitList(os.Getenv(moved[0])) {
			// /dev/null is how people turn one off.
			if !safefile.Within(path, "/dev") {
				paths = append(paths, joinAll(path, moved[1])...)
			}
		}
	}
	return paths
}

func protectedPaths(workspace, home string) []string {
	paths := append(joinAll(home, homeProtected...), joinAll(os.Getenv(claudeDir), "")...)
	// Settings are read up to the repository's root, which commands can write to if it is a temporary directory.
	for _, dir := range gitrepo.ProjectDirs(workspace) {
		paths = append(paths, joinAll(dir, ".zettcode", ".agents", ".claude")...)
		// A new one could only close more, so a checkout may bring it.
		paths = append(paths, slices.DeleteFunc(joinAll(dir, ".cursorignore", ".geminiignore", ".claudeignore"), func(path string) bool { return !safefile.Exists(path) })...)
		// These hold rules. One may be a symlink, and its directory may be too large to put back.
		paths = append(paths, slices.DeleteFunc(joinAll(dir, ".zettcode/config.toml", ".claude/settings.json", ".claude/settings.local.json"),
			func(path string) bool { return !safefile.Exists(filepath.Dir(path)) })...)
	}
	// As a directory, .git has rules of its own. As a file or a symlink, it says where the repository is.
	if git := filepath.Join(workspace, ".git"); safefile.Exists(git) && !isDir(git) {
		paths = append(paths, git)
	}
	return paths
}

// isHiddenInHome reports whether a path is, or lies in, a hidden entry of the home directory. macOS and Windows hide one each by other means.
func isHiddenInHome(path, home string) bool {
	if home == "" || !safefile.Within(path, home) {
		return false
	}
	below := strings.TrimPrefix(safefile.Fold(path)[len(safefile.Fold(home)):], string(filepath.Separator))
	first, _, _ := strings.Cut(below, string(filepath.Separator))
	return strings.HasPrefix(first, ".") || first == safefile.Fold("Library") || first == safefile.Fold("AppData")
}

// hasProtectedName reports whether path has a protected name below root. Any file system may ignore letter case.
func hasProtectedName(path, root string) bool {
	for name := range strings.SplitSeq(strings.TrimPrefix(safefile.Fold(path), safefile.Fold(root)), string(filepath.Separator)) {
		if slices.ContainsFunc(protectedNames, func(other string) bool { return strings.EqualFold(name, other) }) {
			return true
		}
	}
	return false
}

// joinAll joins each name to dir. A dir that is not absolute has nothing below it.
func joinAll(dir string, names ...string) []string {
	if !filepath.IsAbs(dir) {
		return nil
	}
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}
