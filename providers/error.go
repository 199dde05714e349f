package providers

import "time"

// ErrorKind says what can be done about an [Error].
type ErrorKind string

// The kinds of errors.
const (
	// KindTransient is a cut connection, an overloaded server or the like.
	KindTransient  ErrorKind = "transient"
	KindRateLimit  ErrorKind = "rate_limit"
	KindQuota      ErrorKind = "quota"
	KindAuth       ErrorKind = "auth"
	KindOverflow   ErrorKind = "context_overflow"
	KindBadRequest ErrorKind = "bad_request"
)

// Error is a failed model call.
type Error struct {
	Kind ErrorKind
	// Status is the HTTP status, or zero.
	Status int
	// Message names the cause and the fix. It never holds a key.
	Message string
	// RetryAfter is the wait that the server asked for.
	RetryAfter time.Duration
	// Detail is the server's own words, with its code and the parameter that it names. It never holds a key.
	Detail string

	// attempts lowers the number of attempts for a failure that seldom clears.
	attempts int
}

func (e *Error) Error() string { return e.Message }

// Retryable reports whether the same request may succeed later.
func (e *Error) Retryable() bool { return e.Kind == KindTransient || e.Kind == KindRateLimit }
