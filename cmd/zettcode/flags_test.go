package main

import (
	"strings"
	"testing"
)

func TestEveryFlagOfTheFirstVersionIsStillThere(t *testing.T) {
	root := rootCommand(newFlags())
	const shared = "--config -c --continue -e --effort -m --model --permission -r --resume --trust -w --workspace "
	for name, own := range map[string]string{
		"": "", "run": "--json --timeout", "acp": "", "doctor": "--json", "usage": "--all --json", "export": "--format -o --output",
		"sessions": "--all --delete --fork --json --limit --rename", "worker": "--invite --listen --name --network", "models list": "--json", "models remove": "",
		"models add": "--anthropic --base-url --chat --context-window --display-model --max-output-tokens --multimodal --responses-api --token --token-env",
	} {
		command, rest, err := root.Find(strings.Fields(name))
		if err != nil || len(rest) > 0 {
			t.Fatalf("there is no command %q: %v", name, err)
		}
		command.Flags().AddFlagSet(command.InheritedFlags())
		for flag := range strings.FieldsSeq(shared + own) {
			if findFlag(command, flag) == nil {
				t.Errorf("%q has no %s", name, flag)
			}
		}
	}
}
