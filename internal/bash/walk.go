package bash

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// walker collects a script's parts, and follows its changes of directory.
type walker struct {
	Script
	guessed variables
}

// outcome is where the shell may be after a statement that succeeded, and after any.
type outcome struct{ succeeded, any Dirs }

func stays(dirs Dirs) outcome { return outcome{dirs, dirs} }

func (w *walker) list(statements []*syntax.Stmt, dirs Dirs) outcome {
	after := stays(dirs)
	for _, statement := range statements {
		after = w.statement(statement, after.any)
	}
	return after
}

func (w *walker) statement(s *syntax.Stmt, dirs Dirs) outcome {
	for _, redirect := range s.Redirs {
		w.redirect(redirect, dirs)
	}
	after := w.command(s.Cmd, dirs)
	switch {
	case s.Background || s.Coprocess:
		w.Plain = false
		return stays(dirs)
	case s.Negated:
		return stays(after.any)
	}
	return after
}

func (w *walker) command(command syntax.Command, dirs Dirs) outcome {
	switch c := command.(type) {
	case nil:
		return stays(dirs)
	case *syntax.CallExpr:
		w.nested(c, dirs)
		return w.call(c, dirs)
	case *syntax.Block:
		return w.list(c.Stmts, dirs)
	case *syntax.Subshell:
		w.list(c.Stmts, dirs)
		return stays(dirs)
	case *syntax.BinaryCmd:
		return w.binary(c, dirs)
	}
	// What is left has branches or loops, so a cd anywhere in it may come before any of its commands.
	w.Plain = false
	for node := range syntax.Preorder(command) {
		if call, ok := node.(*syntax.CallExpr); ok && w.guessed == nil && len(call.Args) > 0 && changesDirectory(wordOf(call.Args[0])) {
			dirs = nil
		}
	}
	switch c := command.(type) {
	case *syntax.DeclClause:
		w.guessed.assign(c.Args)
		w.Commands = append(w.Commands, Command{Assigns: assignsOf(c.Args), Dirs: dirs})
	case *syntax.ForClause:
		if loop, ok := c.Loop.(*syntax.WordIter); ok {
			w.guessed.set(loop.Name, loop.Items...)
			assigns := []Assign{{loop.Name.Value, Word{Dynamic: true}}}
			for _, item := range loop.Items {
				assigns = append(assigns, Assign{loop.Name.Value, wordOf(item)})
			}
			w.Commands = append(w.Commands, Command{Assigns: assigns, Dirs: dirs})
		}
	}
	w.nested(command, dirs)
	return stays(dirs)
}

func (w *walker) binary(c *syntax.BinaryCmd, dirs Dirs) outcome {
	left := w.statement(c.X, dirs)
	switch c.Op {
	case syntax.AndStmt:
		right := w.statement(c.Y, left.succeeded)
		return outcome{right.succeeded, left.any.union(right.any)}
	case syntax.OrStmt:
		return stays(left.any.union(w.statement(c.Y, left.any).any))
	}
	// Each side of a pipe has a shell of its own.
	first := len(w.Commands)
	w.statement(c.Y, dirs)
	for i := range w.Commands[first:] {
		w.Commands[first+i].Piped = true
	}
	return stays(dirs)
}

// nested visits the statements inside a node: the bodies of a clause, and substitutions.
func (w *walker) nested(node syntax.Node, dirs Dirs) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		var statements []*syntax.Stmt
		switch inner := inner.(type) {
		case *syntax.CmdSubst:
			statements = inner.Stmts
		case *syntax.ProcSubst:
			statements = inner.Stmts
		case *syntax.Stmt:
			statements = []*syntax.Stmt{inner}
		default:
			return true
		}
		w.Plain = false
		first := len(w.Commands)
		w.list(statements, dirs)
		if _, isBody := inner.(*syntax.Stmt); !isBody {
			for i := range w.Commands[first:] {
				w.Commands[first+i].Substituted = true
			}
		}
		return false
	})
}

func (w *walker) call(c *syntax.CallExpr, dirs Dirs) outcome {
	command := Command{Assigns: assignsOf(c.Assigns), Dirs: dirs}
	for _, word := range c.Args {
		command.Words = append(command.Words, w.guessed.words(word)...)
	}
	w.guessed.assign(c.Assigns)
	w.Commands = append(w.Commands, command)
	if len(c.Args) == 0 || !changesDirectory(command.Words[0]) {
		return stays(dirs)
	}
	entered := command.Entered()
	if w.guessed != nil {
		entered = command.likelyEntered()
	}
	return outcome{entered, entered.union(dirs)}
}

// changesDirectory includes the builtins that can hide a cd.
func changesDirectory(program Word) bool {
	return program.Dynamic || slices.Contains([]string{"cd", "pushd", "popd", "eval", "source", ".", "builtin", "command"}, program.Text)
}

// Entered returns where a cd leads, if that is known.
func (c Command) Entered() (dirs Dirs) {
	if len(c.Words) != 2 || c.Words[0].Text != "cd" || !c.Words[1].IsLiteral() || os.Getenv("CDPATH") != "" {
		return nil
	}
	// For cd, ".." undoes a symlink, unless that leads nowhere: then it follows it. Only the disk can tell, if a name comes with it.
	target := c.Words[1].Text
	onlyUp := strings.Trim(strings.ReplaceAll(target+"/", "../", ""), "/") == ""
	switch {
	case strings.HasPrefix(target, "-") || strings.Contains(target, "..") && !onlyUp:
		return nil
	case filepath.IsAbs(target):
		return Dirs{filepath.Clean(target)}
	}
	for _, dir := range c.Dirs {
		// The start may have been reached through a symlink.
		if dir = filepath.Join(dir, target); !filepath.IsAbs(dir) && !filepath.IsLocal(dir) {
			return nil
		}
		dirs = append(dirs, dir)
	}
	return dirs
}

func (w *walker) redirect(r *syntax.Redirect, dirs Dirs) {
	w.nested(r, dirs)
	for _, target := range w.guessed.words(r.Word) {
		w.redirectTo(target, r, dirs)
	}
}

func (w *walker) redirectTo(target Word, r *syntax.Redirect, dirs Dirs) {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		w.Plain = false
		return
	case syntax.DplIn, syntax.DplOut:
		if target.IsLiteral() && target.Text != "" && strings.Trim(target.Text, "0123456789-") == "" {
			w.Plain = w.Plain && (target.Text == "1" || target.Text == "2")
			return
		}
	}
	if !target.IsLiteral() || target.Text != "/dev/null" {
		target.Dynamic = target.Dynamic || target.Glob && w.guessed == nil
		w.Redirects = append(w.Redirects, Redirect{target, r.Op != syntax.RdrIn, dirs})
	}
}

func assignsOf(all []*syntax.Assign) (assigns []Assign) {
	for _, assign := range all {
		if assign.Name != nil {
			assigns = append(assigns, Assign{assign.Name.Value, wordOf(assign.Value)})
		}
	}
	return assigns
}
