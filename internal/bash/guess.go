package bash

import (
	"path/filepath"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// maxGuesses bounds the words that one word is expanded to.
const maxGuesses = 64

// Guess is [Parse] with what a script most likely means: it expands braces and the variables that the script sets, and takes it
// that only cd, pushd and popd change the directory. It may be wrong, so it can be a ground to ask or deny, and never to allow.
func Guess(text string) Script { return parse(text, Dirs{"."}, variables{"PWD": {{Text: "."}}}) }

// variables has the values that a script has given to each: one, or the items of a loop. It is nil unless the script is guessed at.
type variables map[string][]Word

// words returns the words that one stands for.
func (v variables) words(word *syntax.Word) []Word {
	if v == nil || word == nil {
		return []Word{wordOf(word)}
	}
	split := &syntax.Word{Parts: slices.Clone(word.Parts)}
	syntax.SplitBraces(split)
	return v.expand(split.Parts)
}

func (v variables) expand(parts []syntax.WordPart) []Word {
	words := []Word{{}}
	for _, part := range parts {
		var longer []Word
		for _, end := range v.alternatives(part) {
			for _, word := range words {
				word.add(end.Text, false)
				word.Dynamic, word.Glob = word.Dynamic || end.Dynamic, word.Glob || end.Glob
				longer = append(longer, word)
			}
		}
		if words = longer; len(words) > maxGuesses || len(words[0].Text) > maxBytes/maxGuesses {
			return []Word{{Dynamic: true}}
		}
	}
	return words
}

// alternatives returns at least one word.
func (v variables) alternatives(part syntax.WordPart) (words []Word) {
	switch part := part.(type) {
	case *syntax.BraceExp:
		if !part.Sequence {
			for _, element := range part.Elems {
				words = append(words, v.expand(element.Parts)...)
			}
		}
	case *syntax.ParamExp:
		if part.Param != nil && !part.Length && part.Exp == nil && part.Repl == nil && !isOpaque(part) {
			words = v[part.Param.Value]
		}
	case *syntax.CmdSubst:
		if len(part.Stmts) == 1 && isPwd(part.Stmts[0].Cmd) {
			words = v["PWD"]
		}
	case *syntax.DblQuoted:
		inner := slices.Clone(part.Parts)
		for i := range inner {
			if lit, ok := inner[i].(*syntax.Lit); ok {
				inner[i] = &syntax.SglQuoted{Value: unescape(lit.Value, escapedInQuotes)}
			}
		}
		words = v.expand(inner)
	}
	if len(words) == 0 {
		return []Word{wordOf(&syntax.Word{Parts: []syntax.WordPart{part}})}
	}
	return words
}

func isPwd(command syntax.Command) bool {
	call, ok := command.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && call.Args[0].Lit() == "pwd"
}

func (v variables) set(name *syntax.Lit, items ...*syntax.Word) {
	if v == nil || name == nil {
		return
	}
	var values []Word
	for _, item := range items {
		values = append(values, v.words(item)...)
	}
	v[name.Value] = values[:min(len(values), maxGuesses)]
}

func (v variables) assign(assigns []*syntax.Assign) {
	for _, assign := range assigns {
		if !assign.Naked {
			v.set(assign.Name, assign.Value)
		}
	}
}

// likelyEntered is [Command.Entered] without its doubts.
func (c Command) likelyEntered() Dirs {
	target := c.Words[len(c.Words)-1]
	switch program := c.Words[0].Text; {
	case program == "popd", program == "cd" && target.Text == "-":
		return Dirs{"."}
	case program != "cd" && program != "pushd":
		return c.Dirs
	case len(c.Words) == 1:
		return nil
	}
	return c.Dirs.entered(target)
}

func (d Dirs) entered(target Word) (dirs Dirs) {
	switch {
	case target.Dynamic:
		return nil
	case filepath.IsAbs(target.Text):
		return Dirs{target.Text}
	}
	for _, dir := range d {
		dirs = append(dirs, filepath.Join(dir, target.Text))
	}
	return dirs
}
