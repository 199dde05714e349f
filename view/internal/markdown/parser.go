package markdown

import (
	"sync"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// proseParser knows no HTML blocks and no link definitions, so that such text is shown instead of swallowed.
var proseParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
		parser.WithInlineParsers(
			util.Prioritized(extension.NewTaskCheckBoxParser(), 0),
			util.Prioritized(wideEmphasis{parser.NewEmphasisParser()}, 450),
			util.Prioritized(extension.NewStrikethroughParser(), 500),
		),
		parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 200)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
	)
})

// wideEmphasis lets **注意：**正文 be bold. CommonMark wants a space next to such punctuation, and CJK text has none.
type wideEmphasis struct{ parser.InlineParser }

func (w wideEmphasis) Parse(parent ast.Node, block gmtext.Reader, context parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	node := w.InlineParser.Parse(parent, block, context)
	if delimiter, ok := node.(*parser.Delimiter); ok && delimiter.Char == '*' {
		rest, _ := block.PeekLine()
		if after, size := utf8.DecodeRune(rest); util.IsEastAsianWideRune(before) || util.IsEastAsianWideRune(after) {
			delimiter.CanOpen = size > 0 && !util.IsSpaceRune(after)
			delimiter.CanClose = !util.IsSpaceRune(before)
		}
	}
	return node
}
