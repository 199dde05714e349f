package config

import (
	"cmp"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"
)

// Worker is one [[workers]] entry, as `zettcode worker` writes it in its invitation.
type Worker struct {
	Name          string `toml:"name" jsonschema:"required" doc:"What the model calls the worker."`
	Address       string `toml:"address" jsonschema:"required" doc:"Where it listens, as HOST:PORT."`
	PublicKey     string `toml:"public_key" jsonschema:"required" doc:"The key that it must prove to hold."`
	Token         string `toml:"token" jsonschema:"required" doc:"The secret that lets this machine in."`
	ParentAddress string `toml:"parent_address,omitempty" doc:"Where the worker reaches this machine, as HOST:PORT. Unset, our address on the way to it, and any free port."`
}

// CheckWorkerName returns an [*Error] unless a worker can have the name.
func CheckWorkerName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789-_"
	lower := strings.ToLower(name)
	return require(name != "" && len(name) <= 64 && strings.Trim(lower, allowed) == "" && lower != "any",
		"name", `must be up to 64 letters, digits, - and _, other than "any"`)
}

func (c *Config) checkWorkers() error {
	const badKey, badAddress = "is not as the invitation has it. Copy the entry again", "must be HOST:PORT, such as 192.0.2.7:7700"
	for i, w := range c.Workers {
		taken := slices.ContainsFunc(c.Workers[:i], func(other Worker) bool { return strings.EqualFold(other.Name, w.Name) })
		err := cmp.Or(
			CheckWorkerName(w.Name),
			require(!taken, "name", "is also that of an earlier worker. Remove the older entry"),
			require(isAddress(w.Address), "address", badAddress),
			require(w.ParentAddress == "" || isAddress(w.ParentAddress), "parent_address", badAddress),
			require(isKey(w.PublicKey), "public_key", badKey),
			require(isKey(w.Token), "token", badKey),
		)
		if problem, ok := errors.AsType[*Error](err); ok {
			problem.Key = "workers." + strconv.Itoa(i) + "." + problem.Key
			return problem
		}
	}
	return nil
}

func isAddress(address string) bool {
	host, port, _ := net.SplitHostPort(address)
	_, err := strconv.ParseUint(port, 10, 16)
	return host != "" && err == nil
}

func isKey(text string) bool {
	key, err := base64.StdEncoding.DecodeString(text)
	return err == nil && len(key) == ed25519.SeedSize
}
