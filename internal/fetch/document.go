package fetch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/zettcode/zettcode/internal/htmltext"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/secrets"
)

// Document is a server's answer as text.
type Document struct {
	// URL is where the redirects ended.
	URL    string
	Status int
	// Text is Markdown for HTML, and otherwise the body as it is. It holds no known secret.
	Text string
	// Anchor is the offset in Text of the line that the URL's fragment names, or 0.
	Anchor int
	// Cut means that the end is missing, because of its size.
	Cut  bool
	HTML bool
}

// read refuses binary content by its first bytes, without downloading the rest.
func read(ctx context.Context, response *http.Response, address *url.URL, known *secrets.Set) (Document, error) {
	document := Document{URL: address.String(), Status: response.StatusCode}
	body := bufio.NewReader(io.LimitReader(response.Body, MaxBytes+1))
	start, err := body.Peek(1024)
	if err != nil && !errors.Is(err, io.EOF) {
		return Document{}, fmt.Errorf("the answer broke off: %w", err)
	}
	mediaType, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	sniffed, _, _ := strings.Cut(http.DetectContentType(start), ";")
	if mediaType == "" || mediaType == "application/octet-stream" {
		mediaType = sniffed
	}
	document.HTML = mediaType == "text/html" || mediaType == "application/xhtml+xml"
	charset := charsetOf(start, parameters["charset"], document.HTML)
	// Servers call TypeScript a video and anything else text, so the bytes decide.
	if isBinary(start, sniffed) && !strings.HasPrefix(charset, "utf16") {
		if response.StatusCode/100 != 2 {
			return document, nil
		}
		return Document{}, fmt.Errorf("it is binary (%.80s), and only text is fetched. To use it, download it with a command", mediaType)
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return Document{}, fmt.Errorf("the answer broke off: %w", err)
	}
	page := htmltext.Page{Markdown: decode(data, charset)}
	if document.HTML {
		// Before the markup is gone, a secret is still as the server spelt it.
		page = htmltext.Convert(ctx, known.Redact(page.Markdown), address, MaxBytes)
	}
	before := known.Clean(page.Markdown[:page.Anchor])
	document.Text, document.Anchor = before+known.Clean(page.Markdown[page.Anchor:]), len(before)
	document.Cut = page.Cut || len(data) > MaxBytes || len(document.Text) > MaxBytes
	if document.Cut {
		// The end may be half a secret.
		document.Text = plain.Head(document.Text, max(min(len(document.Text), MaxBytes)-known.Longest(), 0))
		document.Anchor = min(document.Anchor, len(document.Text))
	}
	return document, ctx.Err()
}

// isBinary lets text have control characters, as a log has, and start with letters that also mark a format, such as BM.
func isBinary(start []byte, sniffed string) bool {
	controls := 0
	for _, b := range start {
		if b == 0 {
			return true
		}
		if b < '\b' || '\r' < b && b < ' ' && b != '\x1b' {
			controls++
		}
	}
	return sniffed == "application/pdf" || controls > len(start)/32
}
