// Package mcp connects to Model Context Protocol servers.
package mcp

import (
	"context"
	"errors"
	"time"

	"github.com/zettcode/zettcode/plugins"
)

type Server struct {
	Name, Command string
	Args          []string
	Env           map[string]string
	Dir, URL      string
	Headers       map[string]string
	SSE           bool
	Timeout       time.Duration
}
type State string

const (
	Starting  State = "starting"
	Connected State = "connected"
	Failed    State = "failed"
	Untrusted State = "untrusted"
)

type Status struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Detail string `json:"detail,omitempty"`
	Tools  int    `json:"tools"`
}
type Plugin struct{}

func New(*plugins.Host) *Plugin                         { return &Plugin{} }
func (*Plugin) Statuses() []Status                      { return nil }
func (*Plugin) Await(context.Context)                   {}
func (*Plugin) Reconnect(context.Context, string) error { return errors.New("there is no such server") }
