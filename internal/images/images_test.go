package images

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// webpPixel is a lossless image of one pixel, in which each of the five prefix codes has one symbol.
const webpPixel = "RIFF\x14\x00\x00\x00WEBPVP8L\x08\x00\x00\x00\x2f\x00\x00\x00\x00\x88\x88\x08"

func file(t testing.TB, format string, pixels image.Image) []byte {
	var data bytes.Buffer
	var err error
	switch format {
	case "png":
		err = (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&data, pixels)
	case "jpeg":
		err = jpeg.Encode(&data, pixels, nil)
	case "gif":
		err = gif.Encode(&data, pixels, nil)
	case "webp":
		return []byte(webpPixel)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func gray(width, height int) image.Image { return image.NewGray(image.Rect(0, 0, width, height)) }

func TestSoundImagesPassUnchangedAndCutOnesFail(t *testing.T) {
	for _, format := range []string{"png", "jpeg", "gif", "webp"} {
		data := file(t, format, gray(1, 1))
		img, err := Prepare(data)
		if err != nil || img.MediaType != "image/"+format || img.Width != 1 || img.Height != 1 || !bytes.Equal(img.Data, data) {
			t.Errorf("%s: %+v, %v", format, img, err)
		}
		if _, err := Prepare(data[:len(data)-5]); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("cut %s: %v", format, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	bomb := file(t, "png", gray(1, 1))
	binary.BigEndian.PutUint32(bomb[16:], 50_000)
	binary.BigEndian.PutUint32(bomb[20:], 50_000)
	binary.BigEndian.PutUint32(bomb[29:], crc32.ChecksumIEEE(bomb[12:29]))
	for data, cause := range map[string]string{"": "not a PNG", "<svg/>": "not a PNG", "RIFF....WAVE": "not a PNG", string(bomb): "50000×50000"} {
		if _, err := Prepare([]byte(data)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.12q: %v, want %q", data, err, cause)
		}
	}
}

func TestScalingStartsPastTheLimits(t *testing.T) {
	for width, want := range map[int]image.Point{8000: {8000, 4}, 16000: {8000, 2}, 40000: {8000, 1}} {
		img, err := Prepare(file(t, "png", gray(width, 4)))
		if err != nil {
			t.Fatal(err)
		}
		size, err := png.DecodeConfig(bytes.NewReader(img.Data))
		if err != nil || image.Pt(size.Width, size.Height) != want || image.Pt(img.Width, img.Height) != want {
			t.Errorf("%d wide: %d×%d, %v", width, img.Width, img.Height, err)
		}
	}
}

func TestHeavyImageIsMadeLighter(t *testing.T) {
	noise := image.NewNRGBA(image.Rect(0, 0, 1000, 1000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	img, err := Prepare(file(t, "png", noise))
	if err != nil || len(img.Data) > providerBytes || img.Width < 800 {
		t.Errorf("%d bytes, %d wide, %v", len(img.Data), img.Width, err)
	}
}

func TestFitKeepsShapeAndOrientation(t *testing.T) {
	segment := []byte("\xff\xe1\x00\x0cExif\x00\x00turn")
	img, err := Prepare(slices.Insert(file(t, "jpeg", gray(100, 400)), 2, segment...))
	if err != nil {
		t.Fatal(err)
	}
	if same, _ := Fit(img, 400); &same.Data[0] != &img.Data[0] {
		t.Error("an image that fits was changed")
	}
	small, _ := Fit(img, 40)
	small, err = Prepare(small.Data)
	if err != nil || small.Width != 10 || small.Height != 40 || !bytes.Contains(small.Data, segment) {
		t.Errorf("%+v, %v", small, err)
	}
}

// What passes has the size that it is said to have, so no provider refuses it later.
func FuzzPrepare(f *testing.F) {
	for _, format := range []string{"png", "jpeg", "gif", "webp"} {
		f.Add(file(f, format, gray(5, 3)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		const side = 2
		if size, _, err := image.DecodeConfig(bytes.NewReader(repairPNG(data))); err != nil || size.Width*size.Height > 1<<16 {
			return
		}
		img, err := prepare(data, side)
		if err != nil {
			return
		}
		size, _, err := image.DecodeConfig(bytes.NewReader(img.Data))
		if err != nil || size.Width != img.Width || size.Height != img.Height || !fits(img, side) {
			t.Errorf("%d×%d is given as %d×%d: %v", size.Width, size.Height, img.Width, img.Height, err)
		}
	})
}
