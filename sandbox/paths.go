package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/safefile"
)

// homeCredentials are where programs keep logins, below the home directory.
var homeCredentials = []string{
	".ssh", ".gnupg", ".netrc", "_netrc", ".password-store", ".pgpass", ".my.cnf", ".vault-token",
	".local/share/keyrings", "Library/Keychains",
	// Clouds.
	".aws", ".azure", ".kube", ".oci", ".terraform.d/credentials.tfrc.json",
	// Git and registries.
	".git-credentials", ".docker/config.json", ".npmrc", ".pypirc", ".gem/credentials",
	".cargo/credentials", ".cargo/credentials.toml", ".cache/huggingface/token",
	// Other agents.
	".codex/auth.json", ".claude/.credentials.json",
	"AppData/Roaming/gcloud", "AppData/Roaming/GitHub CLI",
}

// configCredentials lie below ~/.config and $XDG_CONFIG_HOME.
var configCredentials = []string{"gcloud", "doctl", "rclone", "gh", "hub", "glab-cli", "git/credentials", "containers/auth.json", "github-copilot"}

// movedCredentials are variables that name another place for them, each with the file's name if it names a directory.
var movedCredentials = [][2]string{
	{"AWS_SHARED_CREDENTIALS_FILE"}, {"AZURE_CONFIG_DIR"}, {"CLOUDSDK_CONFIG"}, {"GOOGLE_APPLICATION_CREDENTIALS"},
	{"KUBECONFIG"}, {"GNUPGHOME"}, {"NETRC"}, {"GH_CONFIG_DIR"}, {"NPM_CONFIG_USERCONFIG"},
	{"DOCKER_CONFIG", "config.json"}, {"CARGO_HOME", "credentials.toml"}, {"XDG_RUNTIME_DIR", "containers/auth.json"},
}

// protectedNames are protected wherever they stand in a writable tree.
var protectedNames = []string{".git", ".zettcode", ".agents"}

// homeProtected are read by shells, git and agents when they start.
var homeProtected = []string{
	".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases",
	".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout", ".cshrc", ".tcshrc", ".kshrc", ".login",
	".config/fish", ".config/nushell", ".config/powershell", "Documents/PowerShell", "Documents/WindowsPowerShell",
	".gitconfig", ".config/git", ".zettcode", ".agents",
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
	paths := slices.Concat(joinAll(workspace, ".zettcode", ".agents"), joinAll(home, homeProtected...))
	// As a directory, .git has rules of its own. As a file or a symlink, it says where the repository is.
	if git := filepath.Join(workspace, ".git"); exists(git) && !isDir(git) {
		paths = append(paths, git)
	}
	return paths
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

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
