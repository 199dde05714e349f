package messages

// Peer is a live session that can be sent a message.
type Peer struct {
	// Handle is its short name, as in "@api-3f8a".
	Handle    string `json:"handle"`
	ID        string `json:"id"`
	Title     string `json:"title"`
	Workspace string `json:"workspace"`
	Busy      bool   `json:"busy"`
}

// Sender is the session that a message came from.
type Sender struct {
	Handle string `json:"handle"`
	ID     string `json:"id"`
	// Rights are the most that the run which reads the message may use.
	Rights Rights `json:"rights"`
	// Hops counts the messages that led to this one, itself included.
	Hops int `json:"hops"`
}
