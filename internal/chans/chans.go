// Package chans has what the standard library lacks for channels.
package chans

// IsClosed does not wait. Nothing may be sent on the channel.
func IsClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
