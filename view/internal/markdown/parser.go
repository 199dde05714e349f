package markdown

import (
	"slices"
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
	isHTML := func(p util.PrioritizedValue) bool { return p.Value == parser.NewHTMLBlockParser() }
	return parser.NewParser(
		parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), isHTML)...),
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
