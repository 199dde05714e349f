package actors

import (
	"context"

	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

//sumtype:decl
type sessionMessage interface{ toSession() }

// Messages from the SDK and the workspace.
type (
	submit struct {
		*order
		reply reply[none]
	}
	// cancelRun cancels the run of one subscription, or with none every run and all that waits.
	cancelRun struct {
		subscription *subscription
		cause        error
	}
	inspect struct{ reply reply[snapshot] }
	watch   struct {
		subscription *subscription
		reply        reply[none]
	}
	measure struct {
		system, tools int
		reply         reply[messages.ContextBreakdown]
	}
	rename struct {
		title string
		reply reply[none]
	}
	setPlan struct {
		on    bool
		reply reply[none]
	}
	rewriteHistory struct {
		change alteration
		reply  reply[messages.Rewind]
	}
	notify        struct{ text string }
	setPermission struct{ level messages.Permission }
	closeSession  struct{}
)

// Messages from the session's children and helpers. Those with a step are dropped once it is over.
type (
	streamed struct {
		step  int
		event messages.Event
	}
	modelAnswered struct {
		step    int
		summary bool
		// toolbox is what the request offered.
		toolbox *Toolbox
		reply   providers.Reply
		err     error
	}
	toolAnswered struct {
		step   int
		result *messages.Message
	}
	batchEnded struct {
		step    int
		missing string
	}
	titleSuggested struct {
		model string
		reply providers.Reply
		err   error
	}
	awaited struct {
		step int
		then func()
	}
	spawnChild struct {
		description string
		stop        context.CancelCauseFunc
		reply       reply[*Session]
	}
	childSpent struct {
		model string
		usage messages.Usage
	}
	childGone struct{ id string }
	getSender struct{ reply reply[messages.Sender] }
	answered  struct {
		userRequest *userRequest
		response    response
	}
	written struct {
		change store.Change
		err    error
		then   func(error)
	}
	reloaded struct {
		journal *journal
		err     error
		then    func()
	}
)

func (submit) toSession()         {}
func (cancelRun) toSession()      {}
func (inspect) toSession()        {}
func (watch) toSession()          {}
func (measure) toSession()        {}
func (rename) toSession()         {}
func (setPlan) toSession()        {}
func (rewriteHistory) toSession() {}
func (notify) toSession()         {}
func (setPermission) toSession()  {}
func (closeSession) toSession()   {}
func (streamed) toSession()       {}
func (modelAnswered) toSession()  {}
func (toolAnswered) toSession()   {}
func (batchEnded) toSession()     {}
func (titleSuggested) toSession() {}
func (awaited) toSession()        {}
func (spawnChild) toSession()     {}
func (childSpent) toSession()     {}
func (childGone) toSession()      {}
func (getSender) toSession()      {}
func (*userRequest) toSession()   {}
func (answered) toSession()       {}
func (written) toSession()        {}
func (reloaded) toSession()       {}
