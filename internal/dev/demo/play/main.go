// Command play shows the demo on the real screen, in a scratch directory.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/dev/demo"
	"github.com/zettcode/zettcode/view"
)

func main() {
	log.SetFlags(0)
	if err := play(); err != nil {
		log.Fatal(err)
	}
	fmt.Println("That was a scripted model. Its project and its session are deleted, so there is none to go on with.")
}

func play() error {
	scratch, err := os.MkdirTemp("", "zettcode-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	project := filepath.Join(scratch, "api")
	if err := demo.WriteProject(project); err != nil {
		return err
	}
	settings := config.Default()
	settings.Store = filepath.Join(scratch, "sessions")
	settings.MCP.Enabled, settings.Plugins.Enabled = false, false
	open := func(extra ...zettcode.Option) (*zettcode.Client, error) {
		model := zettcode.WithProvider(config.Model{Model: "scripted demo, not a real model"}, demo.Model(60*time.Millisecond))
		client, err := zettcode.New(project, append(extra, zettcode.WithConfig(settings), model)...)
		if err != nil {
			return nil, err
		}
		return client, client.Session().Send(demo.Request)
	}
	return view.Run(context.Background(), view.Options{Open: open, ConfigPath: filepath.Join(scratch, "config.toml")})
}
