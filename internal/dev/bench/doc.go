// Command bench races zettcode, and on request other coding agents, against a scripted model.
// It measures what an agent itself costs in time and memory. It runs on Linux, from the
// repository's root, in a network namespace that holds only loopback.
//
// An agent is an entry in agents.go, and a race is an entry in races.go.
package main
