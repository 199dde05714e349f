//go:build !unix

package rules

// stampOf has no time of change to go by here, so each directory is read every time.
func stampOf(string) stamp { return stamp{} }
