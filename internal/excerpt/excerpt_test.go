package excerpt

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

const size = 15_000

func excerptOf(text string) string {
	return Survey(strings.NewReader(text)).Excerpt(strings.NewReader(text), size, 0)
}

// many repeats a format with a different name each time, as the tests of a real suite have.
func many(format string, count int) string {
	var text strings.Builder
	for i := range count {
		name := strings.Map(func(r rune) rune { return r + 'a' - '0' }, fmt.Sprint(i*7919))
		text.WriteString(strings.NewReplacer("NAME", name, "NUMBER", fmt.Sprint(i)).Replace(format) + "\n")
	}
	return text.String()
}

// Each case has a finding, which must be shown whole, between two long runs of noise.
var cases = map[string]struct{ noise, finding string }{
	"go": {
		"=== RUN   TestNAME\n    x_test.go:9: NAME loaded\n--- PASS: TestNAME (0.00s)",
		"=== RUN   TestSum\n    x_test.go:9: got 3\n    x_test.go:9: instead of 4\n--- FAIL: TestSum (0.00s)\n",
	},
	"go with its verdict far away": {
		"=== RUN   TestA/NAME\n    x_test.go:9: NAME loaded",
		"=== RUN   TestA/sum\n    x_test.go:9: got 3\n",
	},
	"pytest": {
		"test_a.py::test_NAME PASSED [ 10%]",
		"_______ test_sum _______\n\n    def test_sum():\n>       assert 3 == 4\nE       assert 3 == 4\n\ntest_a.py:7: AssertionError\n",
	},
	"jest": {
		"  console.log\n    loaded NAME\n\n  ✓ NAME (1 ms)",
		"  ● adds\n\n    expect(received).toBe(expected)\n\n    Expected: 4\n    Received: 3\n\n      at Object.toBe (a.test.js:7:3)\n",
	},
	"cargo": {"test NAME ... ok", "---- sum stdout ----\n\nthread 'sum' panicked at src/lib.rs:7:5:\nassertion `left == right` failed\n  left: 3\n right: 4\n"},
	"gcc": {
		"a.c:NUMBER:5: warning: unused variable 'NAME'\n  NUMBER | int NAME;\n      |     ^~~~",
		"a.c: In function 'sum':\na.c:7:9: error: 'b' undeclared\n    7 | return b;\n      |        ^\n",
	},
	"a failure that names a pass": {"ok NUMBER - NAME", "not ok 7 - a review is PASSED on\n"},
	"a rare line":                 {"12:00:NUMBER GET /item/NUMBER took NUMBER ms", "12:00:07 the pool is exhausted\n"},
	"a rare origin":               {"INFO loaded NAME", "NOTICE the pool is exhausted\n"},
	"errors that recur":           {"ERROR connection NUMBER refused, retrying", "panic: nil map\n\ngoroutine 1 [running]:\nmain.sum()\n"},
}

func TestAFindingIsShownWithItsContext(t *testing.T) {
	for name, c := range cases {
		noise := many(c.noise, 2000)
		text := noise + c.finding + noise
		if strings.Contains(c.finding, "TestA/sum") {
			text += "--- FAIL: TestA/sum (0.00s)\n" + noise
		}
		if got := excerptOf(text); !strings.Contains(got, c.finding) || len(got) > size/3 {
			t.Errorf("%s: %d bytes:\n%s", name, len(got), got)
		}
	}
}

func TestTheFirstOfManyFailuresKeepTheirContext(t *testing.T) {
	got := excerptOf(many("ok  NAME", 100) + many("--- FAIL: TestNAME\n"+strings.Repeat("    detail NUMBER of NAME\n", 20), 200))
	if strings.Count(got, "--- FAIL") != 200 || strings.Count(got, "detail 0 of") != 20 || len(got) > size {
		t.Errorf("%d bytes:\n%s", len(got), got)
	}
}

func TestALongLineKeepsItsEnds(t *testing.T) {
	got := excerptOf("start" + strings.Repeat("é", 1<<20) + "end")
	if !strings.HasPrefix(got, "starté") || !strings.HasSuffix(got, "éend\n") || len(got) > size || !utf8.ValidString(got) {
		t.Errorf("%d bytes: %.100s", len(got), got)
	}
}

// FuzzExcerpt checks that the marks and the lines add up to the log.
func FuzzExcerpt(f *testing.F) {
	for _, c := range cases {
		f.Add(c.noise, c.finding, uint8(40))
	}
	f.Fuzz(func(t *testing.T, noise, finding string, count uint8) {
		text := many(noise, int(count)) + finding + many(noise, int(count))
		if strings.Contains(text, "[…") {
			return
		}
		log, next, got := strings.Split(strings.TrimSuffix(text, "\n"), "\n"), 1, excerptOf(text)
		for line := range strings.Lines(got) {
			var from, to int
			if n, _ := fmt.Sscanf(line, "[… lines %d-%d", &from, &to); n == 2 && from == next {
				next = to
			} else if line != log[next-1]+"\n" && !strings.Contains(line, " bytes …]") {
				t.Fatalf("line %d is %q, not %q", next, log[next-1], line)
			}
			next++
		}
		if len(got) > size || text != "" && next != len(log)+1 {
			t.Errorf("%d bytes cover %d of %d lines", len(got), next-1, len(log))
		}
	})
}

func TestAnExpectationIsShownAmongLinesThatAreAllRare(t *testing.T) {
	const finding = "expected 3 to equal 4\n"
	if noise := many("NAME loaded", 2000); !strings.Contains(excerptOf(noise+finding+noise), finding) {
		t.Error("it is left out")
	}
}
