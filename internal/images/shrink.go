package images

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"image/png"
	"math"
	"slices"

	"golang.org/x/image/draw"

	"github.com/zettcode/zettcode/messages"
)

// shrink scales an image until it fits. Photographs stay JPEG; the rest become PNG, which keeps text sharp.
func shrink(original messages.Image, pixels image.Image, maxSide int) (messages.Image, error) {
	side := min(maxSide, max(original.Width, original.Height))
	for size := len(original.Data); ; {
		if size > providerBytes {
			const margin = 0.95
			longest := max(pixels.Bounds().Dx(), pixels.Bounds().Dy())
			side = min(side, int(float64(longest)*math.Sqrt(float64(providerBytes)/float64(size))*margin))
		}
		pixels = scale(pixels, max(side, 1))
		img, err := encode(pixels, original)
		size = len(img.Data)
		if err != nil || size <= providerBytes {
			return img, err
		}
	}
}

// scale at most halves at each step, so that every pixel counts. A wide kernel would need gigabytes.
func scale(pixels image.Image, side int) image.Image {
	width, height := pixels.Bounds().Dx(), pixels.Bounds().Dy()
	longest := max(width, height)
	for step := longest; step > side; {
		step = max(side, step/2)
		smaller := image.NewRGBA(image.Rect(0, 0, max(width*step/longest, 1), max(height*step/longest, 1)))
		draw.ApproxBiLinear.Scale(smaller, smaller.Rect, pixels, pixels.Bounds(), draw.Src, nil)
		pixels = smaller
	}
	return pixels
}

func encode(pixels image.Image, original messages.Image) (messages.Image, error) {
	img := messages.Image{MediaType: "image/png", Width: pixels.Bounds().Dx(), Height: pixels.Bounds().Dy()}
	var file bytes.Buffer
	if original.MediaType != "image/jpeg" {
		err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, pixels)
		img.Data = file.Bytes()
		return img, err
	}
	if err := jpeg.Encode(&file, pixels, &jpeg.Options{Quality: 85}); err != nil {
		return img, err
	}
	img.MediaType, img.Data = original.MediaType, slices.Insert(file.Bytes(), 2, exif(original.Data)...)
	return img, nil
}

// exif returns the segment of a JPEG file that says which way is up.
func exif(file []byte) []byte {
	for rest := file[2:]; len(rest) > 4 && rest[0] == 0xFF && rest[1]&0xF0 == 0xE0; {
		end := min(2+int(binary.BigEndian.Uint16(rest[2:])), len(rest))
		if rest[1] == 0xE1 && bytes.HasPrefix(rest[4:], []byte("Exif")) {
			return rest[:end]
		}
		rest = rest[end:]
	}
	return nil
}
