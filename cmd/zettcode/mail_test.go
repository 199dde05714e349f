//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// Each process sends its name to the other, reads the other's, and then waits to be told to try once more.
func TestTwoProcessesExchangeMessagesAndOutliveEachOther(t *testing.T) {
	for _, names := range [][2]string{{"first", "second"}, {"second", "first"}} {
		t.Run(names[0]+" is killed", func(t *testing.T) {
			u := newUser(t)
			var exchanged atomic.Int32
			killed := make(chan struct{})
			server := u.serve(modeltest.Chat, func(request providers.Request) scripted.Reply {
				history := ""
				for _, message := range request.Messages {
					history += message.Text() + "\n"
				}
				name, last := request.Messages[0].Text(), request.Messages[len(request.Messages)-1]
				handle := regexp.MustCompile(`@\S+-[0-9a-f]{4}`).FindString(history)
				reply := scripted.Call("send_message", fmt.Sprintf(`{"to":%q,"message":"greetings from %s"}`, handle, name))
				switch {
				case last.Role == messages.RoleTool && strings.Contains(last.Text(), "no other session is live"):
					return scripted.Say("alone now")
				case handle == "" || strings.Contains(history, "Delivered") && !strings.Contains(history, "greetings from"):
					// Equal calls would be stopped as a loop.
					return scripted.Call("list_sessions", fmt.Sprintf(`{"note":%d}`, len(request.Messages)))
				case strings.Contains(history, "Delivered"):
					exchanged.Add(1)
					reply.Hold = killed
				}
				return reply
			})
			u.configure("max_iterations = 5000\n[sessions]\nenabled = true\n" + server.ConfigTOML(modeltest.Chat))
			processes := map[string]*process{}
			for _, name := range []string{"first", "second"} {
				processes[name] = u.command("run", name)
				u.check(processes[name].Start())
			}
			u.eventually("the exchange", func() bool { return exchanged.Load() == 2 })
			u.check(processes[names[0]].Process.Kill())
			processes[names[0]].expect(-1)
			close(killed)
			processes[names[1]].expect(0, "alone now")

			var stored []messages.SessionInfo
			u.check(json.Unmarshal([]byte(u.command("sessions", "--json", "greetings").expect(0)), &stored))
			if len(stored) != 2 {
				t.Errorf("%d sessions kept their mail", len(stored))
			}
		})
	}
}
