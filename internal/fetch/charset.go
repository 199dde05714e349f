package fetch

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

// charsetOf goes by a byte order mark, the header, and then what the start of the document declares. The name is folded.
func charsetOf(start []byte, header string, isHTML bool) string {
	switch {
	case bytes.HasPrefix(start, []byte("\uFEFF")):
		return "utf8"
	case bytes.HasPrefix(start, []byte("\xff\xfe")), bytes.HasPrefix(start, []byte("\xfe\xff")):
		return "utf16"
	case header != "":
		return fold(header)
	}
	text, declared := strings.ToLower(string(start)), ""
	if isHTML {
		_, declared, _ = strings.Cut(text, "charset=")
	}
	if declared == "" && strings.HasPrefix(text, "<?xml") {
		_, declared, _ = strings.Cut(text, "encoding=")
	}
	declared = strings.TrimLeft(declared, `"' `)
	name := fold(declared[:max(strings.IndexAny(declared, "\"' ;/>\r\n"), 0)])
	if strings.HasPrefix(name, "utf16") {
		return "utf8" // or its declaration could not have been read
	}
	return name
}

func fold(charset string) string {
	return strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(charset))
}

// decode takes an unknown charset for UTF-8, or for Windows-1252 if the text is plainly not that.
func decode(data []byte, charset string) string {
	known := encodingNamed(charset)
	if known == nil && !mayBeUTF8(data) {
		known = charmap.Windows1252
	}
	if known != nil {
		data, _ = known.NewDecoder().Bytes(data) // it replaces what it cannot read
	}
	return strings.TrimPrefix(string(data), "\uFEFF")
}

// mayBeUTF8 allows for damage, such as a cut.
func mayBeUTF8(data []byte) bool {
	return utf8.Valid(data) || bytes.ContainsFunc(data, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError })
}

// encodingNamed stands in for package htmlindex, which builds its tables at each start of the program.
func encodingNamed(charset string) encoding.Encoding {
	switch charset {
	case "utf8":
		return unicode.UTF8
	case "utf16", "utf16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case "utf16be":
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case "iso88591", "latin1":
		return charmap.Windows1252
	case "shiftjis", "sjis", "xsjis", "windows31j", "cp932":
		return japanese.ShiftJIS
	case "eucjp":
		return japanese.EUCJP
	case "iso2022jp":
		return japanese.ISO2022JP
	case "euckr", "ksc56011987", "cp949":
		return korean.EUCKR
	case "gbk", "gb2312", "gb18030", "cp936":
		return simplifiedchinese.GB18030
	case "big5", "big5hkscs":
		return traditionalchinese.Big5
	case "tis620":
		return charmap.Windows874
	}
	for _, candidate := range charmap.All {
		if name, ok := candidate.(fmt.Stringer); ok && fold(name.String()) == strings.Replace(charset, "cp", "windows", 1) {
			return candidate
		}
	}
	return nil
}
