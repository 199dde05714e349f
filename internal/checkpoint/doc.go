// Package checkpoint records what tools do to files, and undoes it.
//
// A batch is a group of tool calls, from [Manager.Begin] to its end. File tools name their targets, which
// are copied first. Commands can change anything, so a snapshot of the workspace is taken before and after
// them; the first one is the baseline. A change that is recorded in either way is called covered. Package
// snapshot explains why a snapshot costs only as much as what changed.
//
// Each batch's changes are appended to its session's journal as a record, and so is each rewind and redo.
// A rewind replays the journal, plans one step for each path, and restores the paths that are still as
// the journal left them, and those that the user forces. It destroys nothing: what it replaces is stored and
// journaled first, for a redo, and to the repository it only adds what went missing (history.go).
//
// [Options.Dir] holds:
//
//	store/         the contents of all workspaces, each once
//	store.lock     shared by all who use the contents, and exclusive while some are freed
//	mirrors/KEY/   hard links to a repository's objects, named by the hash of its path; "source" has that path
//	prune.lock     held by the one process that prunes
//	pruned         its modification time is when pruning last ran
//	KEY/           a workspace's storage, named by the hash of its path
//	  sessions/    a journal for each session, one JSON record a line
//	  mirrors/     an empty file for each mirror that it borrows from
//	  seats/       a lease for each running manager: NAME.lock, NAME.index (NAME.index.new at first) and NAME.batches
//	  door         the lock that keeps a new lease and an eviction apart
//	  index        the last snapshot of a manager that has closed
//	  horizon      records up to its modification time are pruned
//	  git/         the contents that the first release stored
//
// These names and the JSON fields are a released format.
package checkpoint
