//go:build unix

package main

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"os"
	"path/filepath"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/zettcode/zettcode/internal/testkit/termtest"
)

// Sizes in pixels.
const (
	cellWidth, cellHeight = 12, 24
	fontSize, baseline    = 20, 18
	padding               = 14
)

// painter draws a screen as a terminal would.
type painter struct {
	regular, bold, italic font.Face
	// fallbacks are tried for what the others lack.
	fallbacks              []font.Face
	foreground, background color.Color
}

func newPainter(fonts string, foreground, background color.Color) (*painter, error) {
	var faces []font.Face
	for _, name := range []string{"DejaVuSansMono", "DejaVuSansMono-Bold", "DejaVuSansMono-Oblique", "DejaVuSans"} {
		face, err := loadFace(filepath.Join(fonts, "truetype/dejavu", name+".ttf"))
		if err != nil {
			return nil, fmt.Errorf("%w (install the DejaVu fonts, or name their root with -fonts)", err)
		}
		faces = append(faces, face)
	}
	if cjk, err := loadFace(filepath.Join(fonts, "opentype/noto/NotoSansCJK-Regular.ttc")); err == nil {
		faces = append(faces, cjk)
	}
	return &painter{faces[0], faces[1], faces[2], faces, foreground, background}, nil
}

func loadFace(path string) (font.Face, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	collection, err := opentype.ParseCollection(data)
	if err != nil {
		return nil, err
	}
	first, err := collection.Font(0)
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(first, &opentype.FaceOptions{Size: fontSize, DPI: 72})
}

func (p *painter) paint(screen *termtest.Screen) image.Image {
	picture := image.NewRGBA(image.Rect(0, 0, len(screen.Cells[0])*cellWidth+2*padding, len(screen.Cells)*cellHeight+2*padding))
	fill(picture, picture.Bounds(), p.background)
	place := func(x, y, cells int) image.Rectangle {
		return image.Rect(x*cellWidth, y*cellHeight, (x+cells)*cellWidth, (y+1)*cellHeight).Add(image.Pt(padding, padding))
	}
	for y, row := range screen.Cells {
		for x, cell := range row {
			_, behind := p.colours(cell.Style)
			fill(picture, place(x, y, cell.Width), behind)
		}
		for x, cell := range row {
			p.character(picture, place(x, y, cell.Width), cell)
		}
	}
	if !screen.CursorHidden {
		caret := place(screen.Cursor.X, screen.Cursor.Y, 1)
		fill(picture, image.Rect(caret.Min.X, caret.Min.Y+1, caret.Min.X+2, caret.Max.Y-1), p.foreground)
	}
	return picture
}

func (p *painter) colours(style uv.Style) (front, behind color.Color) {
	front, behind = cmp.Or(style.Fg, p.foreground), cmp.Or(style.Bg, p.background)
	if style.Attrs&uv.AttrReverse != 0 {
		front, behind = behind, front
	}
	if style.Attrs&uv.AttrFaint != 0 {
		faint := color.NRGBAModel.Convert(front).(color.NRGBA)
		faint.A = 150
		front = faint
	}
	return front, behind
}

func (p *painter) character(picture *image.RGBA, box image.Rectangle, cell uv.Cell) {
	front, _ := p.colours(cell.Style)
	line := func(y int) { fill(picture, image.Rect(box.Min.X, box.Min.Y+y, box.Max.X, box.Min.Y+y+1), front) }
	if cell.Style.Underline != 0 {
		line(baseline + 3)
	}
	if cell.Style.Attrs&uv.AttrStrikethrough != 0 {
		line(baseline - 6)
	}
	r, _ := utf8.DecodeRuneInString(cell.Content)
	// Terminals draw blocks and lines themselves, so that they meet.
	if shape, ok := map[rune]image.Rectangle{
		'█': image.Rect(0, 0, 12, 24), '▀': image.Rect(0, 0, 12, 12), '▄': image.Rect(0, 12, 12, 24), '▐': image.Rect(6, 0, 12, 24),
		'▎': image.Rect(0, 0, 3, 24), '━': image.Rect(0, 11, 12, 15),
	}[r]; ok {
		fill(picture, shape.Add(box.Min), front)
		return
	}
	face := p.regular
	switch {
	case cell.Content == "":
		return
	case cell.Style.Attrs&uv.AttrBold != 0:
		face = p.bold
	case cell.Style.Attrs&uv.AttrItalic != 0:
		face = p.italic
	}
	for _, candidate := range append([]font.Face{face}, p.fallbacks...) {
		if advance, has := candidate.GlyphAdvance(r); has {
			dot := fixed.P(box.Min.X+(box.Dx()-advance.Round())/2, box.Min.Y+baseline)
			(&font.Drawer{Dst: picture, Src: image.NewUniform(front), Face: candidate, Dot: dot}).DrawString(string(r))
			return
		}
	}
}

func fill(picture *image.RGBA, area image.Rectangle, colour color.Color) {
	draw.Draw(picture, area, image.NewUniform(colour), image.Point{}, draw.Over)
}
