package providers

// Cache holds the repaired and encoded messages of one conversation, so that
// each is worked on once. Its zero value is ready, and safe for concurrent use.
type Cache struct{}
