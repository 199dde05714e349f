// Package theme names the colours of the screen and reads palettes from files.
// Text is laid out with tokens, so a change of theme is only a repaint.
package theme

import "github.com/gdamore/tcell/v2"

// Token is the role of a colour.
type Token uint8

// The roles. Unset is the text colour in front and the background behind.
const (
	Unset Token = iota
	Background
	Text
	Muted
	Border
	Accent
	Secondary
	Success
	Warning
	Error
	Heading
	Link
	Surface
	SurfaceSide
	SurfaceCode
	Chosen
	Highlight
	Match
	Selection
	ToolRunning
	ToolDone
	ToolFailed
	ToolSubject
	ToolOutput
	Added
	Removed
	SurfaceAdded
	SurfaceRemoved
	CodeInline
	CodeKeyword
	CodeString
	CodeNumber
	CodeComment
	CodeFunction
	CodeType
	CodeOperator
	tokenCount
)

// tokens has each role's name in a theme file, and its colours in the built-in themes.
var tokens = [tokenCount]struct {
	section, name string
	dark, light   int32
}{
	Background:     {"ui", "background", 0x14161b, 0xfcfcfa},
	Text:           {"ui", "text", 0xdcdfe6, 0x24292f},
	Muted:          {"ui", "muted", 0x8a91a0, 0x666e7a},
	Border:         {"ui", "border", 0x3a404d, 0xcdd1d6},
	Accent:         {"ui", "accent", 0x5ed3c0, 0x087a6d},
	Secondary:      {"ui", "secondary", 0xb5a0f7, 0x6f4fd0},
	Success:        {"ui", "success", 0x86d18c, 0x1f7a38},
	Warning:        {"ui", "warning", 0xeec277, 0x946200},
	Error:          {"ui", "error", 0xf28590, 0xc52b3a},
	Heading:        {"ui", "heading", 0x5ed3c0, 0x087a6d},
	Link:           {"ui", "link", 0x7db7f7, 0x0b62c4},
	Surface:        {"ui", "surface", 0x242832, 0xeceef0},
	SurfaceSide:    {"ui", "surface_side", 0x2b2542, 0xeee9fc},
	SurfaceCode:    {"ui", "surface_code", 0x1c1f27, 0xf3f4f4},
	Chosen:         {"ui", "chosen", 0x1a2a2d, 0xe8f5f1},
	Highlight:      {"ui", "highlight", 0x223d40, 0xcfebe4},
	Match:          {"ui", "match", 0x7a5a12, 0xffd866},
	Selection:      {"ui", "selection", 0x33496e, 0xbcd8f7},
	ToolRunning:    {"tools", "running", 0xeec277, 0x946200},
	ToolDone:       {"tools", "done", 0x86d18c, 0x1f7a38},
	ToolFailed:     {"tools", "failed", 0xf28590, 0xc52b3a},
	ToolSubject:    {"tools", "subject", 0x9cc4f2, 0x1b5aa6},
	ToolOutput:     {"tools", "output", 0x8a91a0, 0x666e7a},
	Added:          {"tools", "added", 0x86d18c, 0x1f7a38},
	Removed:        {"tools", "removed", 0xf28590, 0xc52b3a},
	SurfaceAdded:   {"tools", "surface_added", 0x172f22, 0xdff5e2},
	SurfaceRemoved: {"tools", "surface_removed", 0x381d24, 0xfde5e5},
	CodeInline:     {"code", "inline", 0xe8c48a, 0x9a4d00},
	CodeKeyword:    {"code", "keyword", 0xc3a2f7, 0x8040c8},
	CodeString:     {"code", "string", 0xa3d48f, 0x2b7530},
	CodeNumber:     {"code", "number", 0xf2a77c, 0xb04a0c},
	CodeComment:    {"code", "comment", 0x7f8797, 0x6a737d},
	CodeFunction:   {"code", "function", 0x7db7f7, 0x0b62c4},
	CodeType:       {"code", "type", 0x6fd3d0, 0x08767e},
	CodeOperator:   {"code", "operator", 0xa3adc2, 0x525c6b},
}

// Palette has a colour for every token. [tcell.ColorDefault] is the terminal's own.
type Palette [tokenCount]tcell.Color

func builtIn(light bool) Palette {
	var p Palette
	for token := Background; token < tokenCount; token++ {
		p[token] = tcell.NewHexColor(tokens[token].dark)
		if light {
			p[token] = tcell.NewHexColor(tokens[token].light)
		}
	}
	return p
}

// autoPalette returns the palette that suits a terminal's background, which is not valid while it is unknown.
// It keeps the terminal's own text and background, and moves the fills along with the latter.
func autoPalette(background tcell.Color) Palette {
	p := builtIn(background.Valid() && brightness(background) > 128)
	if background.Valid() {
		r, g, b := background.RGB()
		r0, g0, b0 := p[Background].RGB()
		channel := func(value int32) int32 { return min(max(value, 0), 255) }
		for _, fill := range []Token{Border, Surface, SurfaceSide, SurfaceCode, Chosen, Highlight, Selection, SurfaceAdded, SurfaceRemoved} {
			r1, g1, b1 := p[fill].RGB()
			p[fill] = tcell.NewRGBColor(channel(r1+r-r0), channel(g1+g-g0), channel(b1+b-b0))
		}
	}
	p[Background], p[Text] = tcell.ColorDefault, tcell.ColorDefault
	return p
}

// brightness goes from 0 to 255.
func brightness(c tcell.Color) int32 {
	r, g, b := c.RGB()
	return (299*r + 587*g + 114*b) / 1000
}

// Palette256 is [Theme.Palette] for 256 colours, among which the nearest to a faint tint is a grey.
func (t Theme) Palette256(background tcell.Color) Palette {
	if grey := brightness(background); background.Valid() {
		background = tcell.NewRGBColor(grey, grey, grey) // Or its hue would outweigh that of the tints.
	}
	p := t.Palette(background)
	for _, fill := range []Token{SurfaceSide, SurfaceAdded, SurfaceRemoved} {
		r, g, b := p[fill].RGB()
		strongest, low, high := max(r, g, b), int32(0x00), int32(0x5f)
		if strongest > 0x80 {
			low, high = 0xd7, 0xff
		}
		level := map[int32]int32{r: low, g: low, b: low, strongest: high}
		if p[fill].Valid() && len(level) > 1 {
			p[fill] = tcell.NewRGBColor(level[r], level[g], level[b])
		}
	}
	return p
}

// Mix returns the colour that lies amount/255 of the way from one token to another.
func (p *Palette) Mix(from, to Token, amount uint8) tcell.Color {
	if amount == 0 || !p[from].Valid() || !p[to].Valid() {
		return p[from]
	}
	r0, g0, b0 := p[from].RGB()
	r1, g1, b1 := p[to].RGB()
	mix := func(a, b int32) int32 { return a + (b-a)*int32(amount)/255 }
	return tcell.NewRGBColor(mix(r0, r1), mix(g0, g1), mix(b0, b1))
}
