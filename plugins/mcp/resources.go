package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins/internal/child"
	"github.com/zettcode/zettcode/plugins/internal/source"
)

const (
	maxMentions = 200
	maxAttached = 16
	maxResource = 50 << 10
)

// escapeSpaces returns a URI as it stands in a prompt, where a space would end it.
func escapeSpaces(uri string) string { return strings.ReplaceAll(uri, " ", "%20") }

// mentions returns the resources that match, as @SERVER:URI.
func (m *Plugin) mentions(query string) (found []messages.Mention) {
	for _, s := range m.list() {
		_, offered := s.current()
		for _, resource := range offered.resources {
			if token := s.prefix() + escapeSpaces(resource.URI); len(found) < maxMentions && source.Matches(query, token, resource.Name) {
				found = append(found, messages.Mention{Token: "@" + token, Kind: "resource", Description: plain.Line(cmp.Or(resource.Title, resource.Name), 200)})
			}
		}
	}
	return found
}

// attach returns the resources that a prompt mentions. They need not be listed, so those of templates work too.
func (m *Plugin) attach(ctx context.Context, _, prompt string) (string, error) {
	var texts []string
	var problems []error
	for _, s := range m.list() {
		var read []string
		for rest := range source.Mentions(source.Written(ctx, prompt), s.prefix()) {
			uri := s.uriAt(rest)
			if uri == "" || slices.Contains(read, uri) {
				continue
			}
			read = append(read, uri)
			if len(read) > maxAttached {
				problems = append(problems, fmt.Errorf("only the first %d resources of %s are attached", maxAttached, s.server.Name))
				break
			}
			if text, err := s.resource(ctx, uri); err != nil {
				problems = append(problems, fmt.Errorf("%s is not attached: %w", uri, err))
			} else {
				texts = append(texts, fmt.Sprintf("<resource server=%q uri=%q>\n%s\n</resource>", s.server.Name, uri, text))
			}
		}
	}
	return strings.Join(texts, "\n\n"), errors.Join(problems...)
}

// uriAt returns the URI that a text starts with, without the punctuation of the sentence around it.
func (s *supervisor) uriAt(text string) string {
	if end := strings.IndexFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("，。；：！？、）", r) }); end >= 0 {
		text = text[:end]
	}
	bare := strings.TrimRight(text, ".,;:!?)\"'`")
	_, offered := s.current()
	for _, resource := range offered.resources {
		if listed := escapeSpaces(resource.URI); len(listed) >= len(bare) && strings.HasPrefix(text, listed) {
			return resource.URI
		}
	}
	return bare
}

func (s *supervisor) resource(ctx context.Context, uri string) (string, error) {
	reply, err := request(ctx, s, nil, func(session *sdk.ClientSession, active *call) (*sdk.ReadResourceResult, error) {
		return session.ReadResource(active.ctx, &sdk.ReadResourceParams{URI: uri})
	})
	if err != nil {
		return "", err
	}
	var c content
	for _, part := range reply.Contents {
		c.addResource(part)
	}
	return child.Cut(s.host.Secrets.Redact(c.text()), maxResource), nil
}
