//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const ours = "zettcode"

// An agent says how to get a program and how to point it at the scripted model.
// The peers' settings turn off only approvals and what would wait for the internet.
type agent struct {
	name string
	// A peer is the npm or the conda-forge package at the pinned version. Its binary is relative to peersDir.
	npm, conda, pinned, binary string
	// settings is the text of settingsFile, in the home directory. See trial.serve for its variables.
	settingsFile, settings string
	env                    []string
	// The arguments for each way to run. A prompt follows the first two. Not every agent has a sandbox.
	headless, sandboxed, screen []string
	// shellArguments is JSON with a place for the command.
	shellTool, shellArguments string
}

func (a agent) String() string { return a.name }

func agents() []agent {
	const described = `{"command":%q,"description":"a step"}`
	platform := "linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	target := strings.NewReplacer("amd64", "x86_64", "arm64", "aarch64").Replace(runtime.GOARCH) + "-unknown-linux-musl"
	return []agent{{
		name:         ours,
		settingsFile: ".zettcode/config.toml",
		settings: `[[models]]
model = "scripted"
base_url = "$OUR_URL"
token = "$KEY"
context_window = $WINDOW
responses_api = $RESPONSES
anthropic = $ANTHROPIC`,
		headless:  strings.Fields("run --permission full"),
		sandboxed: strings.Fields("run --permission safe"),
		screen:    strings.Fields("--permission full"),
		shellTool: "run_shell", shellArguments: `{"command":%q}`,
	}, {
		// Codex and opencode start from their native binaries, without the cost of npm's launchers.
		name: "Codex", npm: "@openai/codex", pinned: "0.177.4",
		binary:       "node_modules/@openai/codex-" + platform + "/vendor/" + target + "/bin/codex",
		settingsFile: ".codex/config.toml",
		settings: `model_provider = "scripted"
model = "scripted"
model_context_window = $WINDOW
check_for_update_on_startup = false
allow_login_shell = false
approval_policy = "never"
[model_providers.scripted]
name = "scripted"
wire_api = "responses"
base_url = "$URL"
[projects."$WORKSPACE"]
trust_level = "trusted"
[features]
plugins = false
[analytics]
enabled = false`,
		headless:  strings.Fields("exec --sandbox danger-full-access"),
		sandboxed: strings.Fields("exec --sandbox workspace-write"),
		screen:    strings.Fields("--sandbox danger-full-access"),
		shellTool: "exec_command", shellArguments: `{"cmd":%q}`,
	}, {
		name: "pi", npm: "@mariozechner/pi-coding-agent", pinned: "0.73.1",
		binary:       "node_modules/.bin/pi",
		settingsFile: ".pi/agent/models.json",
		settings: `{"providers": {"local": {"api": "openai-completions", "baseUrl": "$URL", "apiKey": "$KEY",
			"models": [{"id": "scripted", "contextWindow": $WINDOW}]}}}`,
		env:       []string{"PI_OFFLINE=1"},
		headless:  strings.Fields("--provider local --model scripted -p"),
		screen:    strings.Fields("--provider local --model scripted"),
		shellTool: "bash", shellArguments: `{"command":%q}`,
	}, {
		name: "opencode", npm: "opencode-ai", pinned: "1.19.5",
		binary:       "node_modules/opencode-" + platform + "/bin/opencode",
		settingsFile: ".config/opencode/opencode.json",
		settings: `{"model": "local/scripted", "permission": "allow", "autoupdate": false,
			"provider": {"local": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "$URL", "apiKey": "$KEY"},
			"models": {"scripted": {"limit": {"context": $WINDOW, "output": 32000}}}}}}`,
		env:       []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1"},
		headless:  []string{"run"},
		shellTool: "bash", shellArguments: described,
	}, {
		name: "Crush", conda: "crush", pinned: "0.46.1",
		binary:       "conda/bin/crush",
		settingsFile: ".config/crush/crush.json",
		settings: `{"options": {"disable_default_providers": true, "disable_provider_auto_update": true, "disable_metrics": true},
			"providers": {"local": {"type": "openai-compat", "base_url": "$URL", "api_key": "$KEY",
			"models": [{"id": "scripted", "name": "scripted", "context_window": $WINDOW, "default_max_tokens": 32000}]}}}`,
		headless:  strings.Fields("run --quiet"),
		screen:    []string{"--yolo"},
		shellTool: "bash", shellArguments: described,
	}}
}

func peersDir() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "zettcode-peers"), err
}

func (a agent) path(o options) (string, error) {
	if a.name == ours {
		return filepath.Abs(o.binary)
	}
	dir, err := peersDir()
	return filepath.Join(dir, a.binary), err
}

func (a agent) version(ctx context.Context, o options) (string, error) {
	if a.name != ours {
		return a.pinned, nil
	}
	printed, err := exec.CommandContext(ctx, o.binary, "--version").Output()
	if err != nil {
		return "", fmt.Errorf("%w; run make build, or name a binary with -binary", err)
	}
	return strings.TrimPrefix(strings.TrimSpace(string(printed)), ours+" version "), nil
}

// install fetches a peer, unless its package manager says that the pinned version is there.
func (a agent) install(ctx context.Context) error {
	if a.name == ours {
		return nil
	}
	dir, err := peersDir()
	if err != nil {
		return err
	}
	var command *exec.Cmd
	if a.npm != "" {
		spec := a.npm + "@" + a.pinned
		if exec.CommandContext(ctx, "npm", "ls", "--offline", "--prefix", dir, spec).Run() == nil {
			return nil
		}
		command = exec.CommandContext(ctx, "npm", "install", "--prefix", dir, "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund", spec)
	} else {
		prefix := filepath.Join(dir, "conda")
		if records, _ := filepath.Glob(filepath.Join(prefix, "conda-meta", a.conda+"-"+a.pinned+"-*.json")); records != nil {
			return nil
		}
		command = exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", a.conda+"="+a.pinned)
	}
	command.Stdout, command.Stderr = os.Stderr, os.Stderr
	return command.Run()
}
