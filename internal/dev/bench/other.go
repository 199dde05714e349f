//go:build !linux

package main

import "log"

func main() { log.Fatal("the race needs Linux, for its network namespaces and /proc") }
