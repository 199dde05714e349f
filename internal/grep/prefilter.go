package grep

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// prefilter is an automaton that rules out most lines for a pattern without literals, at one lookup a byte.
// It lets through what it cannot decide: a line that is not ASCII, or one that leads past its last state.
type prefilter [][utf8.RuneSelf]uint8

const (
	// undecided is the state in which the expression has to look.
	undecided = 255
	// maxInstructions bounds the work of building a state.
	maxInstructions = 256
)

func (p prefilter) mayMatch(line []byte) bool {
	if p == nil {
		return true
	}
	var state uint8
	for _, b := range line {
		if b >= utf8.RuneSelf {
			return true
		}
		state = p[state][b]
		if state == undecided {
			return true
		}
	}
	return false
}

// newPrefilter returns nil if it could rule out no line, or would take long to build. A state is the instructions that wait for the next byte.
func newPrefilter(tree *syntax.Regexp) (p prefilter) {
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > maxInstructions {
		return nil
	}
	var states [][]uint32
	numbers := map[string]uint8{}
	number := func(threads []uint32) uint8 {
		key := fmt.Sprint(threads)
		if _, known := numbers[key]; !known {
			numbers[key] = undecided
			if waiting, ok := advance(program, threads); ok && len(states) < undecided {
				numbers[key], states = uint8(len(states)), append(states, waiting)
			}
		}
		return numbers[key]
	}
	for number(nil); len(p) < len(states); {
		var row [utf8.RuneSelf]uint8
		var previous []uint32
		for b := range row {
			var threads []uint32
			for _, at := range states[len(p)] {
				if program.Inst[at].MatchRune(rune(b)) {
					threads = append(threads, program.Inst[at].Out)
				}
			}
			if b > 0 && slices.Equal(threads, previous) {
				row[b] = row[b-1]
			} else {
				row[b], previous = number(threads), threads
			}
		}
		p = append(p, row)
	}
	return p
}

// advance follows the threads, and a new one from the start, until each needs a byte.
// Anchors always pass. It fails if a thread matches.
func advance(program *syntax.Prog, threads []uint32) (waiting []uint32, ok bool) {
	visited := map[uint32]bool{}
	for todo := append(slices.Clone(threads), uint32(program.Start)); len(todo) > 0; todo = todo[1:] {
		if visited[todo[0]] {
			continue
		}
		visited[todo[0]] = true
		switch instruction := program.Inst[todo[0]]; instruction.Op {
		case syntax.InstMatch:
			return nil, false
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, instruction.Out, instruction.Arg)
		case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
			todo = append(todo, instruction.Out)
		default:
			waiting = append(waiting, todo[0])
		}
	}
	slices.Sort(waiting)
	return waiting, true
}
