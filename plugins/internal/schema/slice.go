package schema

import (
	"github.com/zettcode/zettcode/tools"
)

// SameSlice reports whether two lists of tools are one, which is how a plugin says that nothing has changed.
func SameSlice(a, b []tools.Tool) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }
