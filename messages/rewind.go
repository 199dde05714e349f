package messages

// Rewind is what a rewind or a redo does, or would do.
type Rewind struct {
	FileRewind
	// Messages is how many leave the conversation, or come back to it.
	Messages int `json:"messages"`
	// Prompt is the first message that a rewind takes back.
	Prompt *Message `json:"prompt,omitempty"`
}

// FileRewind is what a rewind does to files, or would do.
type FileRewind struct {
	Changed []FileChange `json:"changed"`
	// Kept is the files that the agent changed and that are left as they are.
	Kept []KeptFile `json:"kept,omitempty"`
	// Missing is the files that are gone and do not come back.
	Missing []KeptFile `json:"missing,omitempty"`
	// Notes say what is not covered and where HEAD has moved.
	Notes []string `json:"notes,omitempty"`
}

// FileChange is one file that is put back. Its path is relative to the workspace, if it lies there.
type FileChange struct {
	Path string `json:"path"`
	// Action is "restore", "delete" or "create".
	Action string `json:"action"`
	// ByCommand means that it changed while a command ran, so the change may be someone else's. Otherwise the file tools wrote it.
	ByCommand bool `json:"by_command,omitempty"`
}

// KeptFile is a file that a rewind leaves alone.
type KeptFile struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// CanForce means that the rewind can be told to put it back all the same.
	CanForce bool `json:"can_force,omitempty"`
}
