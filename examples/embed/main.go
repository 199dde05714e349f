// Command embed runs one prompt with a tool of its own and an approval handler. Its model is scripted, so it needs no key.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/tools"
)

type ticketArgs struct {
	Number int `json:"number" jsonschema_description:"The ticket's number."`
}

func readTicket(_ context.Context, args ticketArgs) (string, error) {
	fmt.Println("reading ticket", args.Number)
	return "GET /users needs paging.", nil
}

func approve(_ context.Context, approval messages.Approval) messages.Decision {
	if approval.Command != "git --version" {
		return messages.Deny
	}
	fmt.Println("allowing", approval.Command)
	return messages.Allow
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	store, err := os.MkdirTemp("", "sessions")
	if err != nil {
		return err
	}
	defer os.RemoveAll(store)
	// Without WithProvider, the models of your config file are used.
	model := scripted.New(
		scripted.Call("read_ticket", `{"number": 7}`),
		scripted.Call("run_shell", `{"command": "git --version"}`),
		scripted.Say("Ticket 7 asks for paging."),
	)
	client, err := zettcode.New(".",
		zettcode.WithProvider(config.Model{Model: "scripted"}, model),
		zettcode.WithTools(tools.Func("read_ticket", "Read a ticket from the tracker.", readTicket)),
		zettcode.WithApprovalHandler(approve),
		zettcode.Configure(func(c *config.Config) { c.Store = store }),
	)
	if err != nil {
		return err
	}
	defer client.Close()

	result, err := client.Prompt(context.Background(), "What does ticket 7 ask for?")
	fmt.Println(strings.TrimSpace(result.Text))
	return err
}
