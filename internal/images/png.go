package images

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// repairPNG drops a PNG's optional chunks that have a wrong checksum. Viewers ignore them, so such files are common, but Go refuses the file.
func repairPNG(data []byte) []byte {
	const signature, framing = "\x89PNG\r\n\x1a\n", 12
	rest, isPNG := bytes.CutPrefix(data, []byte(signature))
	if !isPNG {
		return data
	}
	kept := append(make([]byte, 0, len(data)), signature...)
	for len(rest) >= framing && int64(binary.BigEndian.Uint32(rest)) <= int64(len(rest)-framing) {
		end := framing + int(binary.BigEndian.Uint32(rest))
		if optional := rest[4] >= 'a'; !optional || crc32.ChecksumIEEE(rest[4:end-4]) == binary.BigEndian.Uint32(rest[end-4:]) {
			kept = append(kept, rest[:end]...)
		}
		rest = rest[end:]
	}
	return append(kept, rest...)
}
