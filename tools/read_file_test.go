package tools

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/textfile"
)

func TestReadShowsTheSameLinesHoweverTheyAreStored(t *testing.T) {
	for _, content := range []string{"a\n\n文\n", "a\r\n\r\n文", "\uFEFFa\n\n文", inUTF16("\xff\xfe", "a\r\n\r\n文\r\n"), inUTF16("\xfe\xff", "a\n\n文")} {
		newScratch(t, "f", content).gives(ReadFile(), pathArgs{"f"}, "1\ta\n2\t\n3\t文\n")
	}
}

func TestReadRanges(t *testing.T) {
	s := newScratch(t, "f", "a\nb\nc\nd", "empty", "", "src/main.go", "", "src/lib/x", "", "bin", "a\x00")
	s.gives(ReadFile(), readFileArgs{"f", 2, 2}, "2\tb\n3\tc\n[Lines 2-3 of 4. Read on with start_line=4.]\n")
	s.gives(ReadFile(), readFileArgs{"f", -2, 0}, "3\tc\n4\td\n")
	s.gives(ReadFile(), readFileArgs{"f", -9, 9}, "1\ta\n2\tb\n3\tc\n4\td\n")
	s.gives(ReadFile(), pathArgs{"empty"}, "(The file is empty.)")
	s.gives(ReadFile(), pathArgs{"src"}, "src is a directory with 2 items.\nlib/\nmain.go")
	s.fails(ReadFile(), readFileArgs{"f", 5, 0}, "f has 4 lines")
	s.fails(ReadFile(), readFileArgs{"f", 1, -1}, "negative")
	s.fails(ReadFile(), pathArgs{"src/mian.go"}, "src/mian.go does not exist. Did you mean src/main.go?")
	s.fails(ReadFile(), pathArgs{"no/where"}, "Nothing else in the workspace has that name")
	s.fails(ReadFile(), pathArgs{"bin"}, "binary file (2 bytes)")
}

func TestPagesCoverTheFileExactlyOnce(t *testing.T) {
	for _, content := range []string{numberedLines(7000), strings.Repeat("\n", 4500)} {
		s, read := newScratch(t, "f", content), ""
		for start := 1; start > 0; {
			lines, footer, _ := strings.Cut(s.succeeds(ReadFile(), readFileArgs{"f", start, 0}).Text, "[Lines")
			var page strings.Builder
			for line := range strings.Lines(lines) {
				page.WriteString(strings.TrimPrefix(line, fmt.Sprint(start, "\t")))
				start++
			}
			read += page.String()
			if !strings.Contains(footer, fmt.Sprintf("start_line=%d.", start)) {
				start = 0
			}
		}
		if read != content {
			t.Errorf("read %d bytes of %d", len(read), len(content))
		}
	}
}

func TestLongLinesAreCutBetweenCharactersAndAfterKeysAreHidden(t *testing.T) {
	for _, line := range []string{"x" + strings.Repeat("😀", 2_500_000), strings.Repeat(madeUpKey, 9000)} {
		s := newScratch(t, "f", line+"\r\nend\n")
		cut := fmt.Sprintf("[line cut: %d bytes in all]", len(line))
		for _, result := range []Result{
			s.succeeds(ReadFile(), pathArgs{"f"}, cut, "\n2\tend\n", "line_count=1"),
			s.succeeds(ReadFile(), readFileArgs{"f", 1, 1}, cut),
			s.succeeds(Grep(), grepArgs{Pattern: "😀|abcdef"}, cut),
		} {
			if strings.Contains(result.Text, "\uFFFD") || strings.Contains(result.Text, "sk-") || strings.Contains(result.Text, "cut here") {
				t.Errorf("bad cut in %d bytes", len(result.Text))
			}
		}
	}
}

func TestHugeFileIsReadInLittleMemory(t *testing.T) {
	s := newScratch(t, "log", numberedLines(200))
	file, err := os.OpenFile(s.path("log"), os.O_WRONLY, 0)
	s.must(err)
	_, err = file.WriteAt([]byte("\nlast\n"), 2*textfile.MaxBytes) // after a hole, which is one line
	s.must(err, file.Close())
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s.gives(ReadFile(), readFileArgs{"log", -1, 0}, "202\tlast\n")
	s.succeeds(ReadFile(), readFileArgs{"log", 1, 5}, "very large file. Read on with start_line=6")
	s.fails(EditFile(), replacing("log", "last", "x"), "larger than 64 MB")
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 {
		t.Errorf("allocated %d bytes", used)
	}
}

func TestViewImageJudgesByContent(t *testing.T) {
	var file bytes.Buffer
	err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 3, 2)))
	s := newScratch(t, "really-png.jpg", file.String(), "cut.png", file.String()[:45], "text.png", "hello")
	s.must(err)
	if got := s.succeeds(ViewImage(), pathArgs{"really-png.jpg"}, "3×2").Images; len(got) != 1 || got[0].MediaType != "image/png" {
		t.Error(got)
	}
	s.fails(ViewImage(), pathArgs{"cut.png"}, "cut.png: the image is damaged")
	s.fails(ViewImage(), pathArgs{"text.png"}, "not a PNG")
	s.fails(ReadFile(), pathArgs{"really-png.jpg"}, "view_image")
}

func BenchmarkReadNearTheEnd(b *testing.B) {
	const lines = 20_000
	megabyte := numberedLines(lines)
	for _, megabytes := range []int{200, 2000} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			s := newScratch(b)
			file, err := os.Create(s.path("log"))
			s.must(err)
			for range megabytes {
				_, err := file.WriteString(megabyte)
				s.must(err)
			}
			s.must(file.Sync(), file.Close())
			b.ReportAllocs()
			for b.Loop() {
				s.succeeds(ReadFile(), readFileArgs{"log", megabytes*lines - 100, 0}, "line 20000 of")
			}
		})
	}
}
