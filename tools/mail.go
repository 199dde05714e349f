package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// Mail carries messages between one user's live sessions.
type Mail interface {
	// Peers lists the sessions other than this one.
	Peers(ctx context.Context, self string) ([]messages.Peer, error)
	Send(ctx context.Context, from messages.Sender, to, text string) error
}

// ListSessions returns the tool that lists the other live sessions.
func ListSessions(mail Mail) Tool {
	return Define("list_sessions", "List the user's other live agent sessions.", Reads, func(string, struct{}) (Call, error) {
		return Call{Action: messages.Action{Doing: "Listing", Done: "Listed", Subject: "sessions"}, Run: func(ctx context.Context, env *Env) (Result, error) {
			self, err := env.Sender(ctx)
			if err != nil {
				return Result{}, err
			}
			peers, err := mail.Peers(ctx, self.ID)
			if len(peers) == 0 {
				return Result{Text: "No other session is live."}, err
			}
			var text strings.Builder
			for _, peer := range peers {
				state := "idle"
				if peer.Busy {
					state = "busy"
				}
				fmt.Fprintf(&text, "@%s (%s) in %s: %s\n", peer.Handle, state, peer.Workspace, peer.Title)
			}
			return Result{Text: text.String()}, err
		}}, nil
	}).With(Traits{BuiltIn: true})
}

type sendMessageArgs struct {
	To      string `json:"to" jsonschema_description:"Its handle."`
	Message string `json:"message"`
}

// SendMessage returns the tool that writes to another live session.
func SendMessage(mail Mail) Tool {
	const description = "Write to another live session. It does not wait: a reply, if any, arrives as a message."
	return Define("send_message", description, Delegates, func(_ string, args sendMessageArgs) (Call, error) {
		action := messages.Action{Doing: "Messaging", Done: "Messaged", Subject: "@" + plain.Line(strings.TrimPrefix(args.To, "@"), subjectBytes)}
		return Call{Action: action, Run: func(ctx context.Context, env *Env) (Result, error) {
			self, err := env.Sender(ctx)
			if err == nil {
				err = mail.Send(ctx, self, args.To, env.Secrets.Clean(args.Message))
			}
			if err != nil {
				return Result{}, err
			}
			return Result{Text: "Delivered.", Display: messages.Display{Summary: plain.Line(env.Secrets.Clean(args.Message), subjectBytes), Quiet: true}}, nil
		}}, nil
	}).With(Traits{BuiltIn: true})
}
