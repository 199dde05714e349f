// Package bash takes a bash script apart into the commands and the redirections that it is made of. It runs nothing.
package bash

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxBytes = 256 << 10
	// maxNesting bounds the parser's recursion, which brackets and keywords drive.
	maxNesting = 2000
	maxDirs    = 8
)

// Script is a parsed script.
type Script struct {
	// Commands are all simple commands, also those in substitutions, loops and functions.
	Commands  []Command
	Redirects []Redirect
	// Parsed is false if the script is too long, has a syntax error, or bash might read it in another way. Nothing else is set then.
	Parsed bool
	// Opaque means that it has syntax, such as arithmetic, that can run code which Commands does not show.
	Opaque bool
	// Plain means that it has only simple commands, pipes, lists and groups, all in the foreground, and no variable.
	Plain bool
}

// Command is a simple command. Without words it only sets variables.
type Command struct {
	Assigns []Assign
	Words   []Word
	Dirs    Dirs
	// Piped means that it stands after a |, and Substituted that it stands in $(…) or <(…).
	Piped, Substituted bool
}

// Assign is NAME=value.
type Assign struct {
	Name  string
	Value Word
}

// Redirect is a redirection to or from a file.
type Redirect struct {
	Target Word
	Writes bool
	Dirs   Dirs
}

// Dirs are the directories that the shell may be in, absolute or relative to its start. Nil means that they are not known.
type Dirs []string

func (d Dirs) union(other Dirs) Dirs {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(d, other))))
	if d == nil || other == nil || len(all) > maxDirs {
		return nil
	}
	return all
}

// Resolve returns each absolute path that a word may name, for a script that starts in a directory. It is nil if they are not known.
func (d Dirs) Resolve(start string, word Word) (paths []string) {
	switch {
	case word.Dynamic:
		return nil
	case filepath.IsAbs(word.Text):
		return []string{word.Text}
	}
	for _, dir := range d {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(start, dir)
		}
		// Joining would clean "link/..", which is the parent of the link's target.
		paths = append(paths, dir+string(filepath.Separator)+word.Text)
	}
	return paths
}

// Parse never fails: see [Script.Parsed].
func Parse(text string) Script { return parse(text, Dirs{"."}, nil) }

func parse(text string, start Dirs, guessed variables) Script {
	odd := func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && r != '\n' && r != '\t' }
	if len(text) > maxBytes || strings.ContainsFunc(text, odd) || nesting(text) > maxNesting {
		return Script{}
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
	if err != nil {
		return Script{}
	}
	w := walker{Script{Parsed: true, Plain: !strings.Contains(text, "\\\n")}, guessed}
	for node := range syntax.Preorder(file) {
		// Bash ends a comment at the line's end, and the parser goes on after a backslash.
		if comment, ok := node.(*syntax.Comment); ok && strings.HasSuffix(strings.TrimSuffix(comment.Text, "\n"), `\`) {
			return Script{}
		}
		_, isVariable := node.(*syntax.ParamExp)
		w.Opaque, w.Plain = w.Opaque || isOpaque(node), w.Plain && !isVariable
	}
	w.list(file.Stmts, start)
	w.Plain = w.Plain && !w.Opaque
	return w.Script
}

// nesting is the greatest depth of brackets, whether they are quoted or not.
func nesting(text string) (deepest int) {
	depth := 0
	for _, r := range text {
		switch r {
		case '(', '{', '[':
			depth++
			deepest = max(deepest, depth)
		case ')', '}', ']':
			depth = max(depth-1, 0)
		}
	}
	return deepest
}

// isOpaque lists the syntax that is understood, so that what a later parser adds is not.
func isOpaque(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.File, *syntax.Stmt, *syntax.Comment, *syntax.CallExpr, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block,
		*syntax.IfClause, *syntax.WhileClause, *syntax.ForClause, *syntax.WordIter, *syntax.CaseClause, *syntax.CaseItem, *syntax.TimeClause,
		*syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.CmdSubst, *syntax.ProcSubst:
		return false
	case *syntax.DeclClause:
		// Options such as -i and -n make later assignments run code.
		return node.Variant.Value != "export" || slices.ContainsFunc(node.Args, func(a *syntax.Assign) bool { return a.Name == nil })
	case *syntax.Assign:
		return node.Index != nil || node.Array != nil
	case *syntax.Redirect:
		return node.N != nil && strings.HasPrefix(node.N.Value, "{")
	case *syntax.ParamExp:
		harmless := []syntax.ParExpOperator{
			syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix,
		}
		return node.Excl || node.Index != nil || node.Slice != nil || node.Exp != nil && !slices.Contains(harmless, node.Exp.Op)
	}
	return true
}
