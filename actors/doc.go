// Package actors runs the agent as a tree of supervised actors. It is not a supported API: use the root package.
//
//	workspace
//	├── sandbox          child processes
//	└── session ...      one conversation
//	    ├── provider     one model call
//	    ├── executor     one batch of tool calls
//	    └── subagent ... a session with a parent
//
// Each actor alone owns its state and takes the messages of one sealed interface. None blocks or runs a plugin's code:
// such work goes to a goroutine, through [self.work]. [Workspace] and [Session] are the handles that the SDK calls.
//
// The session actor (session.go) routes messages to its parts:
//
//	journal        what is stored, and the steps that wait for a write
//	eventBus       the readers of events, each with a subscription
//	requestQueue   the approvals and questions that wait for the user, and the grants
//	inbox          the requests that wait for the run to end
//	subagents      the children that have not ended
//	run            carries out the effects of the state machine in package turn
//
// A run has parts too, which share a runScope: modelCalls, bearingsScan, steps and wrapUp.
//
// A batch of tool calls goes through executor.go (order), call.go (hooks, checkpoint, execution),
// guard.go (permission) and an [ExecEnv], which is the workspace, a worktree or a worker.
package actors
