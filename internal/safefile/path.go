package safefile

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// ExpandHome replaces a leading "~" element with the home directory. It returns any other path as it is.
func ExpandHome(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(path, "~/") && !strings.HasPrefix(path, "~"+separator) {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path, fmt.Errorf("cannot expand %s (%w): give an absolute path", path, err)
	}
	return home + path[1:], nil
}

// Within reports whether path is dir or lies below it. It compares clean paths as [Fold] spells them, without I/O.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(Fold(path), strings.TrimSuffix(Fold(dir), separator))
	return ok && dir != "" && (rest == "" || rest[0] == filepath.Separator)
}

// Fold gives one form to all the spellings that this system may take for the same path.
func Fold(path string) string { return foldOn(runtime.GOOS, path) }

func foldOn(system, path string) string {
	switch system {
	case "darwin":
		// Through upper case, since the long s and the Kelvin sign also name s and k.
		return strings.TrimPrefix(strings.ToLower(strings.ToUpper(path)), "/system/volumes/data")
	case "windows":
		names := strings.Split(strings.ToLower(strings.TrimPrefix(path, `\\?\`)), `\`)
		for i := 1; i < len(names); i++ {
			name, _, _ := strings.Cut(names[i], ":") // a stream of the file
			names[i] = strings.TrimRight(name, ". ")
		}
		return strings.Join(names, `\`)
	}
	return path
}
