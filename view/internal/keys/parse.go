package keys

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

const (
	// modifiers are in the order in which a [Key] has them.
	modifiers = "meta ctrl alt shift"
	named     = "enter tab esc space backspace delete insert home end pgup pgdn up down left right f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12"
)

// Parse reads a key as people write it: "ctrl+a", "Ctrl-A", "^A", "alt+shift+up". It refuses one that the screen could not get.
func Parse(written string) (Key, error) {
	held, base := cutModifiers(strings.ToLower(written))
	base = cmp.Or(map[string]string{"return": "enter", "escape": "esc", "del": "delete", "pageup": "pgup", "pagedown": "pgdn"}[base], base)
	key, character := Key(held+base), len(base) == 1 && base > " " && base <= "~"
	same := map[Key]Key{"ctrl+m": "enter", "ctrl+i": "tab", "ctrl+[": "esc"}[key]
	switch shown := plain.Line(written, 40); {
	case !character && !plain.Listed(named, base):
		return "", fmt.Errorf(`%q is no key. Write ctrl+, alt+ or shift+, and then a character or one of: %s`, shown, plain.List(strings.Fields(named)))
	case (character || base == "space") && (held == "" || held == "shift+"):
		return "", fmt.Errorf("%q types text. Add ctrl+ or alt+", shown)
	case character && held == "alt+shift+":
		return "", fmt.Errorf("terminals disagree about %q. Leave out shift+", shown)
	case same != "":
		return "", fmt.Errorf("most terminals send %q as %s. Choose another key", shown, same.Name())
	case key == "shift+tab":
		return "backtab", nil
	}
	return key, nil
}

// cutModifiers returns them each with its "+", and the rest.
func cutModifiers(written string) (held, base string) {
	if rest, found := strings.CutPrefix(written, "^"); found && rest != "" {
		return "ctrl+", rest
	}
	base = strings.NewReplacer("control", "ctrl", "option", "alt").Replace(written)
	all := strings.Fields(modifiers)
	var found []string
	for {
		end := strings.IndexAny(base, "+-")
		if end < 0 || !slices.Contains(all, base[:end]) {
			break
		}
		found, base = append(found, base[:end]), base[end+1:]
	}
	for _, modifier := range all {
		if slices.Contains(found, modifier) {
			held += modifier + "+"
		}
	}
	return held, base
}

// parseList reads keys with spaces or commas between them.
func parseList(written string) (list []Key, err error) {
	// A comma behind a modifier is the key itself.
	for word := range strings.FieldsSeq(strings.NewReplacer("+,", "+, ", "-,", "-, ", ",", " ").Replace(written)) {
		key, err := Parse(word)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(list, key) {
			list = append(list, key)
		}
	}
	return list, nil
}
