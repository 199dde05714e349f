//go:build !linux

package sandbox

func awaitExit(int) {}
