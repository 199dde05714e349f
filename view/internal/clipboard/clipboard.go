// Package clipboard reaches the desktop's clipboard, through the programs that each desktop has for it.
package clipboard

import (
	"context"
	"encoding/base64"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/images"
)

// desktop is the commands of one kind of desktop.
type desktop struct {
	copy []string
	// paste prints the clipboard's image of a media type.
	paste func(mediaType string) []string
	// encoded means that paste prints base64.
	encoded bool
}

// macImage converts a screenshot or a copied picture that is only there as TIFF.
const macImage = `function run([type]) {
	ObjC.import("AppKit")
	const board = $.NSPasteboard.generalPasteboard
	const names = {"image/png": "public.png", "image/jpeg": "public.jpeg", "image/webp": "org.webmproject.webp", "image/gif": "com.compuserve.gif"}
	let data = board.dataForType(names[type])
	if (data.isNil() && type == "image/gif" && !board.dataForType("public.tiff").isNil())
		data = $.NSBitmapImageRep.imageRepWithData(board.dataForType("public.tiff")).representationUsingTypeProperties($.NSBitmapImageFileTypePNG, $())
	return data.isNil() ? "" : data.base64EncodedStringWithOptions(0).js
}`

const windowsImage = `$i = Get-Clipboard -Format Image; if ($i) { $s = New-Object IO.MemoryStream; $i.Save($s, 'Png'); [Convert]::ToBase64String($s.ToArray()) }`

func current() (desktop, error) {
	switch {
	case os.Getenv("WAYLAND_DISPLAY") != "":
		return desktop{copy: []string{"wl-copy"}, paste: func(t string) []string { return []string{"wl-paste", "--no-newline", "--type", t} }}, nil
	case runtime.GOOS == "darwin":
		return desktop{[]string{"env", "LC_CTYPE=UTF-8", "pbcopy"}, func(t string) []string { return []string{"osascript", "-l", "JavaScript", "-e", macImage, t} }, true}, nil
	case runtime.GOOS == "windows":
		return desktop{
			[]string{"powershell", "-NoProfile", "-Command", "[Console]::InputEncoding = [Text.Encoding]::UTF8; Set-Clipboard ([Console]::In.ReadToEnd())"},
			func(string) []string { return []string{"powershell", "-NoProfile", "-Command", windowsImage} }, true,
		}, nil
	case os.Getenv("DISPLAY") != "":
		return desktop{copy: []string{"xclip", "-selection", "clipboard"}, paste: func(t string) []string { return []string{"xclip", "-selection", "clipboard", "-o", "-t", t} }}, nil
	}
	return desktop{}, errors.New("there is no desktop clipboard here; paste the image as base64, or name its file")
}

const timeout = 5 * time.Second

// Write puts text on the clipboard.
func Write(ctx context.Context, text string) error {
	d, err := current()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	command := exec.CommandContext(ctx, d.copy[0], d.copy[1:]...)
	command.Stdin = strings.NewReader(text)
	return command.Run()
}

// Image returns the image file on the clipboard.
func Image(ctx context.Context) ([]byte, error) {
	d, err := current()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, mediaType := range []string{"image/png", "image/jpeg", "image/webp", "image/gif"} {
		words := d.paste(mediaType)
		data, err := exec.CommandContext(ctx, words[0], words[1:]...).Output()
		if errors.Is(err, exec.ErrNotFound) {
			return nil, errors.New("install " + words[0] + " to paste images")
		}
		if d.encoded {
			data, _ = base64.StdEncoding.DecodeString(string(data))
		}
		if images.Sniff(data) {
			return data, nil
		}
	}
	return nil, errors.New("the clipboard holds no image; paste text with your terminal's own key")
}
