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
	// Notes say what is not covered, each in a sentence.
	Notes []string `json:"notes,omitempty"`
}

// FileChange is one file that is put back. Its path is relative to the workspace, if it lies there.
type FileChange struct {
	Path string `json:"path"`
	// Action is "restore", "delete" or "create".
	Action string `json:"action"`
}

// KeptFile is a file that a rewind leaves alone.
type KeptFile struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}
