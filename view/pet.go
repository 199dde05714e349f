package view

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/conversation"
	"github.com/zettcode/zettcode/view/internal/pet"
	"github.com/zettcode/zettcode/view/internal/term"
	"github.com/zettcode/zettcode/view/internal/text"
)

// petOverlay is the pet that stands over the transcript.
type petOverlay struct {
	ui ui
	// path is the config file, which remembers the name and the position.
	path     string
	name     string
	position [2]float64
	// area is where the last frame had the pet, and room is where it can go.
	area, room area
}

const noPet = "none"

func petNames() []string {
	names := []string{noPet}
	for _, p := range pet.All {
		names = append(names, p.Name)
	}
	return names
}

func checkPet(name string) error {
	if _, found := pet.Find(name); found || name == "" || strings.EqualFold(name, noPet) {
		return nil
	}
	return fmt.Errorf("there is no pet %q. %s", name, plain.Suggest(name, petNames()))
}

func (o *petOverlay) choose(argument string) error {
	return choice[string]{
		title: "Pet", values: petNames(), current: cmp.Or(o.name, noPet), preview: func(name string) { o.name = name },
		use: func(name string) error {
			if err := checkPet(name); err != nil {
				return err
			}
			chosen, _ := pet.Find(name)
			o.name = chosen.Name
			return save(o.path, "ui.pet", o.name)
		},
	}.run(o.ui, argument)
}

// draw puts the pet over the lines of room that no panel covers.
func (o *petOverlay) draw(lines []text.Line, room area, mood pet.Mood, tick int) {
	o.area, o.room = area{}, room
	p, found := pet.Find(o.name)
	if !found || len(lines) < 2*pet.Height || room.width < 4*pet.Width {
		return
	}
	x := int(math.Round(o.position[0] * float64(room.width-pet.Width)))
	y := min(int(math.Round(o.position[1]*float64(room.height-pet.Height))), len(lines)-pet.Height)
	o.area = area{x, room.y + y, pet.Width, pet.Height}
	for i, row := range p.Draw(mood, tick/3) {
		lines[y+i] = lines[y+i].Overlay(x, row.On(lines[y+i].FillAt(x)))
	}
}

func (o *petOverlay) drag(from term.Point) gesture {
	start, room := o.area, o.room
	fraction := func(cell, cells int) float64 { return math.Round(min(max(share(cell, cells), 0), 1)*1000) / 1000 }
	return gesture{
		drag: func(to term.Point) {
			o.position = [2]float64{
				fraction(start.x+to.X-from.X, room.width-pet.Width),
				fraction(start.y+to.Y-from.Y-room.y, room.height-pet.Height),
			}
		},
		drop:  func() { o.ui.report(save(o.path, "ui.pet_position", o.position)) },
		click: func() { o.ui.flash("drag the pet to move it") },
	}
}

func mood(s *conversation.State, asking bool) pet.Mood {
	switch {
	case asking:
		return pet.Curious
	case s.Run != nil:
		return pet.Busy
	case s.Stop == messages.StopDone:
		return pet.Happy
	case s.Stop != "" && s.Stop != messages.StopCancelled:
		return pet.Sad
	}
	return pet.Calm
}
