// Package checkpoint records what tools do to files, and undoes it.
//
// A batch is a group of tool calls, from [Manager.Begin] to its end. File tools name their targets, which
// are copied first. Commands can change anything, so a snapshot of the workspace is taken before and after
// them; the first one is the baseline. A change that is recorded in either way is called covered.
//
// Each batch's changes are appended to its session's journal as a record, and so is each rewind and redo.
// A rewind replays the journal, plans one step for each path, and restores only the paths that are
// still as the journal left them. It reports the others as kept.
//
// [Options.Dir] holds:
//
//	prune.lock     held by the one process that prunes
//	KEY/           a workspace's storage, named by the hash of its path
//	  git/         file contents, as git objects
//	  sessions/    a journal for each session, one JSON record a line
//	  seats/       a lease for each running manager: NAME.lock, NAME.index and NAME.batches
//	  door         the lock that keeps a new lease and an eviction apart
//	  index        the last snapshot of a manager that has closed
//	  horizon      records up to its modification time are pruned
//	  pruned       its modification time is when pruning last ran
//
// These names and the JSON fields are a released format.
package checkpoint
