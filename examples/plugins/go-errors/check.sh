#!/bin/sh
# Compiles the package of the Go file that was just changed, with its tests, and prints the errors.
case $ZETTCODE_PATH in
*.go) ;;
*) exit 0 ;;
esac
cd "$(dirname "$ZETTCODE_PATH")" 2>/dev/null || exit 0
command -v go >/dev/null || {
	echo "go is not in PATH" >&2
	exit 1
}

# A hook is not sandboxed, so this links nothing, runs nothing and downloads nothing.
errors=$(GOTOOLCHAIN=local GOPROXY=off go list -export -test . 2>&1 >/dev/null) ||
	printf 'The package in %s does not compile:\n%s\n' "$PWD" "$errors"
