package plugins_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/registry"
	"github.com/zettcode/zettcode/tools"
)

func ExampleNew() {
	guard := plugins.New("no-generated", func(*plugins.Host) (plugins.Features, error) {
		return plugins.Features{
			Instructions: "Change the .proto files, never the code that is made from them.",
			Hooks: plugins.Hooks{BeforeTool: func(_ context.Context, use plugins.ToolUse) error {
				if use.Effect == tools.Writes && strings.HasSuffix(use.Path, ".pb.go") {
					return errors.New("this file is generated")
				}
				return nil
			}},
		}, nil
	})

	// zettcode.WithPlugins(guard) has a client do this.
	ctx := context.Background()
	loaded := registry.New(&plugins.Host{Context: ctx, Notify: func(string) {}}, registry.Options{Before: []plugins.Plugin{guard}})
	defer loaded.Close()
	fmt.Println(loaded.Features(ctx).Hooks.BeforeTool(ctx, plugins.ToolUse{Effect: tools.Writes, Path: "/app/api.pb.go"}))
	// Output: plugin no-generated: this file is generated
}
