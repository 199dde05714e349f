package secrets

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func inPieces(stream Stream, text string, size int) string {
	var out strings.Builder
	for piece := range slices.Chunk([]byte(text), size) {
		out.WriteString(stream.Next(string(piece)))
	}
	return out.String() + stream.Flush()
}

func FuzzRedact(f *testing.F) {
	f.Add("TOKEN=made-up-0123\nPASS='0123-made-up'", "made-up-key-0001", "a \x00 \x01-made-up \x00\x00\x01 x://u:\x01@h x://u:hunter2@h", uint8(0))
	f.Add(strings.ReplaceAll(dotenv, "~", ""), "aaaaaaaaaaaa", "aaaaaaaaaaaaaaaaaaaaaaaaa [a hidden by zettcode] ://://a:b@c\x01", uint8(6))
	f.Add("DB_PASS=tiger", "", "DB_PASS=tigers DB_PASS=tiger", uint8(0))
	f.Fuzz(func(t *testing.T, file, key, text string, size uint8) {
		set := New(key)
		set.AddDotenv(file)
		text = strings.NewReplacer("\x00", key, "\x01", "made-up-0123", "\x02", file).Replace(text)
		if len(text) > 1<<16 {
			return
		}
		whole, matches := set.Redact(text), set.find(text)
		done := 0
		for _, m := range append(matches, match{start: len(text)}) {
			for value, mask := range set.load().masks {
				if mask.lead == 0 && strings.Contains(text[done:max(m.start, done)], value) {
					t.Fatalf("%q is left in %q", value, whole)
				}
			}
			done = m.end
		}
		if got := inPieces(Stream{Set: set}, text, int(size)+1); got != whole {
			t.Fatalf("in pieces %q, whole %q", got, whole)
		}
		if got, want := inPieces(Stream{Set: set, Reply: true}, text, int(size)+1), set.RedactKnown(text); want == text && got != want || strings.Count(got, markerEnd) != strings.Count(want, markerEnd) {
			t.Fatalf("as a reply %q, whole %q", got, want)
		}
		if back, err := set.Mask(text).Restore(whole); back != text {
			t.Fatalf("%q comes back as %q, %v", text, back, err)
		}
		encoded, _ := json.Marshal([]string{text})
		if redacted := redactJSON(encoded, set.Redact); !json.Valid(redacted) {
			t.Fatalf("not JSON: %s", redacted)
		}
	})
}

func TestAReplyShowsAtMostThreeBytesOfASecret(t *testing.T) {
	stream := Stream{Set: New("made-up-key-0001"), Reply: true}
	if got := stream.Next("a ma"); got != "a ma" {
		t.Errorf("a word waits: %q", got)
	}
	if got := inPieces(stream, "de-up-key-0001 made-up", 1); got != "d"+Marker+" made-up" {
		t.Error(got)
	}
}

func TestUnfinishedTextLosesTheStartOfASecret(t *testing.T) {
	set := New("made-up-key-0001")
	for text, want := range map[string]string{"a made-up-key-0": "a ", "a made": "a ", "a mad": "a mad", "made-up-key-0001": Marker} {
		if got := set.RedactUnfinished(text); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestSecretsThatOnlyTouchAreNotHeldBack(t *testing.T) {
	stream := Stream{Set: New("made-up-key-0001")}
	if got := stream.Next("made-up-key-0001made-up-key-0001made"); got != Marker+Marker {
		t.Error(got)
	}
}
