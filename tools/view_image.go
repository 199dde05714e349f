package tools

import (
	"context"
	"fmt"

	"github.com/zettcode/zettcode/internal/images"
	"github.com/zettcode/zettcode/messages"
)

// ViewImage returns the tool that shows an image file to a multimodal model.
func ViewImage() Tool {
	return Define("view_image", "Look at a PNG, JPEG, GIF or WebP file.", Reads, func(workspace string, args pathArgs) (Call, error) {
		return fileCall(workspace, args.Path, messages.Action{Doing: "Viewing", Done: "Viewed"}, viewImage)
	}).With(Traits{Kind: messages.ToolRead, Portable: true, NeedsImages: true})
}

func viewImage(ctx context.Context, _ *Env, p toolPath) (Result, error) {
	data, err := p.readAll(images.MaxFileSize)
	if err != nil {
		return Result{}, err
	}
	// Decoding a large image takes seconds and cannot be stopped, so a cancelled call leaves it to end alone.
	var img messages.Image
	prepared := make(chan error, 1)
	go func() {
		var err error
		img, err = images.Prepare(data)
		prepared <- err
	}()
	select {
	case <-ctx.Done():
		return Result{}, ctx.Err()
	case err := <-prepared:
		if err != nil {
			return Result{}, fmt.Errorf("%s: %w", p.name, err)
		}
	}
	size := fmt.Sprintf("%d×%d", img.Width, img.Height)
	return Result{
		Text:    fmt.Sprintf("%s, shown at %s pixels.", p.name, size),
		Images:  []messages.Image{img},
		Display: messages.Display{Summary: size, Quiet: true},
	}, nil
}
