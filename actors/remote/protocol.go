// Package remote runs the tools of isolated subagents on other machines, over protoactor's remoting with mutual TLS.
// It is not a supported API: use the root package.
//
// The subagent itself stays at home, with its conversation, its model calls and
// its approvals. A [Pool] gives it an environment whose calls go to a [Worker], so a
// worker sees no key and can ask for nothing: it only answers.
package remote

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/internal/permission"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// version changes whenever parent and worker would misunderstand each other.
const version = 3

const (
	// A parent pings at this pace. Either side gives the other up after a silence of idleTimeout or, with open tasks, of longestOutage.
	heartbeat     = time.Second
	idleTimeout   = 7 * time.Second
	longestOutage = 15 * time.Minute
	// handOverTimeout is how long a worker that stops waits for the parents to fetch their tasks' changes.
	handOverTimeout = 20 * time.Second
	// Packs and patches travel in chunks, so that pings get through between them.
	chunkBytes   = 256 << 10
	largestFrame = 32 << 20
	largestPatch = 512 << 20
)

// frame is a request, or the reply or the progress of the one with its id.
type frame struct {
	// Version, ID, Parent and Error keep their meaning in every version.
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Parent is the address to reply to.
	Parent string `json:"parent,omitempty"`
	Error  string `json:"error,omitempty"`

	// Link is a random id for all frames between one parent and the worker. An Error without an ID ends the link.
	Link string `json:"link,omitempty"`
	// Seq counts a side's frames from 1, and Ack is the last that it has received.
	Seq int `json:"seq,omitempty"`
	Ack int `json:"ack,omitempty"`

	Request  *request `json:"request,omitempty"`
	Reply    *reply   `json:"reply,omitempty"`
	Progress *string  `json:"progress,omitempty"`
}

func (f frame) encode() ([]byte, error) {
	data, err := json.Marshal(f)
	if len(data) > largestFrame-1024 {
		return nil, errors.New("it is too large to send to another machine")
	}
	return data, err
}

type operation string

const (
	opStatus  operation = "status"  // keeps the link alive
	opIDs     operation = "ids"     // lists the snapshots that the worker has
	opChunk   operation = "chunk"   // adds Data to the task's pack
	opOpen    operation = "open"    // checks Snapshot out
	opDecide  operation = "decide"  // gives the verdict on Call with Rights
	opExecute operation = "execute" // runs Call with Rights
	opCancel  operation = "cancel"  // cancels the request whose id is Target
	opPatch   operation = "patch"   // reads the patch from Offset
	opRemove  operation = "remove"
)

type request struct {
	Op operation `json:"op"`
	// Task is a secret that only its parent knows.
	Task     string             `json:"task,omitempty"`
	Data     []byte             `json:"data,omitempty"`
	Snapshot string             `json:"snapshot,omitempty"`
	Call     *messages.ToolCall `json:"call,omitempty"`
	Rights   messages.Rights    `json:"rights,omitzero"`
	Deny     []string           `json:"deny,omitempty"`
	Ask      []string           `json:"ask,omitempty"`
	Approved bool               `json:"approved,omitempty"`
	Target   string             `json:"target,omitempty"`
	Offset   int                `json:"offset,omitempty"`
}

type reply struct {
	// Level is the worker's ceiling, and Others the number of its tasks for other parents.
	Level  messages.Permission `json:"level,omitempty"`
	Others int                 `json:"others,omitempty"`
	// Stopping asks the parent to end its tasks and fetch their changes.
	Stopping bool               `json:"stopping,omitempty"`
	IDs      []string           `json:"ids,omitempty"`
	Location actors.Location    `json:"location,omitzero"`
	Verdict  permission.Verdict `json:"verdict,omitzero"`
	Result   tools.Result       `json:"result,omitzero"`
	Data     []byte             `json:"data,omitempty"`
}
