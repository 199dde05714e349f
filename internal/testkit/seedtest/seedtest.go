// Package seedtest gives property tests a fresh seed in each run. ZETTCODE_SEED repeats one.
package seedtest

import (
	"flag"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

const variable = "ZETTCODE_SEED"

var seed = sync.OnceValues(func() (uint64, error) {
	text := os.Getenv(variable)
	if text == "" {
		text = strconv.FormatUint(rand.Uint64N(1e12)+1, 10) // To rapid, 0 means any seed.
	}
	if err := flag.Set("rapid.seed", text); err != nil {
		return 0, err
	}
	return strconv.ParseUint(text, 0, 64)
})

// Seed returns the seed of this process, and logs how to repeat it.
func Seed(t testing.TB) uint64 {
	t.Helper()
	n, err := seed()
	if err != nil {
		t.Fatalf("%s must be a whole number: %v", variable, err)
	}
	t.Logf("repeat with %s=%d", variable, n)
	return n
}

// Check is [rapid.Check] with that seed.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	Seed(t)
	rapid.Check(t, property)
}
