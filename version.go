package zettcode

import (
	"runtime/debug"
	"slices"
)

const module = "github.com/zettcode/zettcode"

// Version returns the version of this module in the running program, as the go command recorded it.
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		modules := append([]*debug.Module{&build.Main}, build.Deps...)
		if i := slices.IndexFunc(modules, func(m *debug.Module) bool { return m.Path == module }); i >= 0 && modules[i].Version != "" {
			return modules[i].Version
		}
	}
	return "(devel)"
}
