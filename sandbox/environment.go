package sandbox

import (
	"fmt"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"strings"
)

// nonInteractive makes programs fail or go on at once where they would wait for a person.
var nonInteractive = []string{
	// Git takes the text that it has prepared, and still refuses an empty message.
	"EDITOR=false", "VISUAL=false", "GIT_EDITOR=true",
	"GIT_SEQUENCE_EDITOR=echo 'There is no editor, so the todo list is unchanged. Set GIT_SEQUENCE_EDITOR to a command that edits it.' >&2; :",
	"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GH_PAGER=cat",
	"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never",
	"DEBIAN_FRONTEND=noninteractive", "TERM=dumb",
	// Python would hold back a job's output, since it goes to a pipe.
	"PYTHONUNBUFFERED=1",
}

// withheld holds the model keys, what makes bash read a start-up file, and what lets gpg draw on our terminal.
var withheld = []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "BASH_ENV", "GPG_TTY"}

// Environment returns this process's environment as a command gets it: without the hidden
// variables and the vendors' keys, and with editors, pagers and credential prompts turned off.
func Environment(hidden []string) []string {
	return override(without(os.Environ(), slices.Concat(hidden, withheld)), nonInteractive)
}

// throughProxy points programs at the proxy, in place of the user's own, for all but the loopback.
func throughProxy(env []string, address netip.AddrPort) []string {
	const direct = "localhost,127.0.0.1,::1,0.0.0.0"
	url := "http://" + address.String()
	// The JVM and Maven read no proxy variables. Under Seatbelt, a dual-stack socket does not count as loopback.
	java := fmt.Sprintf("-Dhttp.proxyHost=%[1]s -Dhttp.proxyPort=%[2]d -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]d", address.Addr(), address.Port())
	if runtime.GOOS == "darwin" {
		java += " -Djava.net.preferIPv4Stack=true"
	}
	settings := []string{"NO_PROXY=" + direct, "no_proxy=" + direct, "NODE_USE_ENV_PROXY=1", extend(env, "JAVA_TOOL_OPTIONS", java)}
	// Those of single programs override a proxy in their config files, which is out of reach.
	for _, name := range []string{
		"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy",
		"npm_config_proxy", "npm_config_https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY", "PIP_PROXY", "CARGO_HTTP_PROXY",
	} {
		settings = append(settings, name+"="+url)
	}
	return override(without(env, []string{"NPM_CONFIG_PROXY", "NPM_CONFIG_HTTPS_PROXY", "NPM_CONFIG_NOPROXY", "npm_config_noproxy"}), settings)
}

// offline makes package managers fail at once where there is no network, and not after minutes of retries.
func offline(env []string) []string {
	return override(env, []string{"CARGO_NET_OFFLINE=true", "npm_config_fetch_retries=0", "PIP_RETRIES=0", "UV_HTTP_RETRIES=0", "YARN_HTTP_RETRY=0"})
}

// extend returns the setting that adds options to those in a variable.
func extend(env []string, name, options string) string {
	return name + "=" + strings.TrimSpace(lookup(env, name)+" "+options)
}

// override returns a copy of env in which the settings, each NAME=value, hold.
func override(env, settings []string) []string {
	names := make([]string, len(settings))
	for i, setting := range settings {
		names[i], _, _ = strings.Cut(setting, "=")
	}
	return append(without(env, names), settings...)
}

func without(env, names []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.ContainsFunc(names, func(other string) bool {
			return name == other || runtime.GOOS == "windows" && strings.EqualFold(name, other)
		})
	})
}
