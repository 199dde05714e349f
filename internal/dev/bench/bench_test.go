//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain lets the test binary be the program, which starts itself again.
func TestMain(m *testing.M) {
	if os.Getenv("BENCH_AS_PROGRAM") != "" {
		main()
		return
	}
	m.Run()
}

func sample() *report {
	r := &report{Machine: "a <small> machine", API: "chat", Seed: 1, Rounds: 3, Agents: []participant{{ours, "v1"}, {"A", "2"}, {"B", "3"}}}
	r.Rows = newRows([]figure{{Name: "Start", Unit: "ms", Aim: 3.5, headline: "Start"}, {Name: "Size", Unit: "KB", Limit: 9}})
	for _, start := range []float64{90, 10, 8} {
		r.record(r.Rows, "launch", ours, []float64{start, 0.5}, nil)
	}
	r.record(r.Rows, "launch", "A", []float64{19.9, 300}, nil)
	r.record(r.Rows, "launch", "B", []float64{1, 1}, nil)
	r.record(r.Rows, "launch", "B", nil, errors.New("it left the terminal"))
	r.LeftOut = []gap{{"stream", "A", "it is slow"}}
	return r
}

func TestTheTableHasMediansRatiosAndGaps(t *testing.T) {
	const want = `| Figure | zettcode | A | B | Best peer ÷ zettcode | Aim |
|---|--:|--:|--:|--:|--:|
| Start (ms) | 10.0 | 19.9 | – | 1.9× | 3.5× |
| Size (KB) | 0.50 | 300 | – | – | at most 9 KB |

- Machine: a <small> machine.
- Versions: zettcode v1, A 2, B 3.
- Flags: ` + "`-api chat -seed 1 -rounds 3`" + `. Each figure is the median of the rounds.
- B has no figure for ` + "`launch`" + `: it left the terminal.
- A is left out of ` + "`stream`" + `: it is slow.
`
	if got := sample().markdown(); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestTheRatioIsToTheBestPeer(t *testing.T) {
	for _, c := range []struct {
		medians map[string]float64
		want    string
	}{
		{map[string]float64{ours: 2, "A": 50, "B": 7}, "3.5×"},
		{map[string]float64{ours: 10, "A": 5}, "0.5×"},
		{map[string]float64{ours: 2}, absent},
		{map[string]float64{"A": 2}, absent},
	} {
		if got := (row{Medians: c.medians}).ratio(); got != c.want {
			t.Errorf("%v: got %s, want %s", c.medians, got, c.want)
		}
	}
}

func TestBarsAreInProportion(t *testing.T) {
	var svg struct {
		Bars []struct {
			Width float64 `xml:"width,attr"`
		} `xml:"g>rect"`
	}
	if err := xml.Unmarshal([]byte(sample().chart()), &svg); err != nil || len(svg.Bars) != 2 {
		t.Fatalf("got %+v, %v", svg, err)
	}
	if ratio := svg.Bars[1].Width / svg.Bars[0].Width; ratio < 1.98 || ratio > 2 {
		t.Errorf("10 and 19.9 are drawn as %+v", svg.Bars)
	}
}

func TestPublishingChangesOnlyWhatIsBetweenTheMarkers(t *testing.T) {
	table := tableStart + "\n\n" + sample().markdown() + "\n" + tableEnd
	for _, c := range []struct{ page, want string }{
		{"", "# Performance\n\n" + table + "\n"},
		{"above\n" + tableStart + "\nold\n" + tableEnd + "\nbelow\n", "above\n" + table + "\nbelow\n"},
		{"no markers", "no markers"},
		{tableEnd + tableStart, tableEnd + tableStart},
	} {
		page, chart := filepath.Join(t.TempDir(), "page.md"), filepath.Join(t.TempDir(), "images", "chart.svg")
		if c.page != "" {
			if err := writeFile(page, c.page); err != nil {
				t.Fatal(err)
			}
		}
		err := publish(sample(), page, chart)
		got, _ := os.ReadFile(page)
		_, undrawn := os.Stat(chart)
		if refused := c.page == c.want; string(got) != c.want || (err != nil) != refused || (undrawn != nil) != refused {
			t.Errorf("%q: got %q, %v, %v", c.page, got, err, undrawn)
		}
	}
}

func TestBadFlagsAreExplained(t *testing.T) {
	for flags, want := range map[string]string{
		"-races steps,walk": `"walk" is not one of oneshot,`,
		"-agents vim":       "zettcode,codex,claude,pi,opencode,crush",
		"-api grpc":         "chat, responses, anthropic",
		"-rounds 0":         "at least 1",
		"-publish":          "every agent",
		"steps":             "not a flag",
	} {
		if _, err := parse(strings.Fields(flags)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", flags, err)
		}
	}
}

func TestAPeerIsLeftOutUnlessItIsNamed(t *testing.T) {
	for flags, want := range map[string]string{
		"-races repository -agents all":      "zettcode,codex,claude,pi,crush without [opencode]",
		"-races stream -agents all":          "zettcode,codex,claude,pi,opencode without [Crush]",
		"-races stream -agents claude,crush": "claude,crush without []",
		"-races sandboxed -agents all":       "zettcode,codex without []",
	} {
		o, err := parse(strings.Fields(flags))
		if err != nil {
			t.Fatal(err)
		}
		field, gaps := o.entrants(o.races[0])
		var leftOut []string
		for _, g := range gaps {
			leftOut = append(leftOut, g.Agent)
		}
		if got := fmt.Sprint(names(field), " without ", leftOut); got != want {
			t.Errorf("%s: got %s", flags, got)
		}
	}
}

func TestQueriesAreAnsweredOnceAndInOrder(t *testing.T) {
	const old = "\x1b[6n\x1b]1"
	got := answers([]byte(old+"1;?\a\x1b[c"), len(old))
	if want := "\x1b]11;rgb:1414/1616/1b1b\x1b\\\x1b[?62;22c"; got != want {
		t.Errorf("got %q", got)
	}
}

func raceParallel(t *testing.T, binary string) (r report, err error) {
	t.Helper()
	var progress bytes.Buffer
	command := exec.CommandContext(t.Context(), os.Args[0], "-races", "parallel", "-json", "-binary", binary)
	command.Env, command.Stderr = append(os.Environ(), "BENCH_AS_PROGRAM=1"), &progress
	printed, err := command.Output()
	if strings.Contains(progress.String(), errNoNamespace.Error()) {
		t.Skip(progress.String())
	}
	if err := json.Unmarshal(printed, &r); err != nil {
		t.Fatalf("%v: %s", err, &progress)
	}
	return r, err
}

func TestOnlyRealWorkGetsAFigure(t *testing.T) {
	binary := filepath.Join(t.TempDir(), ours)
	if printed, err := exec.Command("go", "build", "-o", binary, "../../../cmd/zettcode").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	if r, err := raceParallel(t, binary); err != nil || r.Rows[0].Medians[ours] <= 0 {
		t.Errorf("got %+v, %v", r, err)
	}
	for script, reason := range map[string]string{
		"echo " + lastWord:                         "0 requests",
		binary + ` "$@" --permission deny || true`: "did not reach the model",
	} {
		shirker := filepath.Join(t.TempDir(), "shirker")
		if err := os.WriteFile(shirker, []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
		if r, err := raceParallel(t, shirker); err == nil || len(r.Rows[0].Medians) > 0 || len(r.Gaps) != 1 || !strings.Contains(r.Gaps[0].Reason, reason) {
			t.Errorf("%s: got %+v, %v", script, r, err)
		}
	}
}
