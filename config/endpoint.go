package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// vendor is a maker of an API, and the variables that its own tools read.
type vendor struct{ baseURL, keyVariable, urlVariable string }

var (
	openAI    = vendor{"https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL"}
	anthropic = vendor{"https://api.anthropic.com", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"}
)

func (m Model) vendor() vendor {
	if m.Anthropic {
		return anthropic
	}
	return openAI
}

// API returns "chat", "responses" or "anthropic": the one that the entry chooses, or else the one that suits its host.
func (m Model) API() string {
	switch {
	case m.Anthropic:
		return "anthropic"
	case m.ResponsesAPI:
		return "responses"
	case m.Chat:
		return "chat"
	default:
		return cmp.Or(m.host().api, "chat")
	}
}

// Resolve returns the model as a provider needs it: checked, with its defaults,
// its endpoint and its key. A vendor's key goes only to that vendor's endpoint.
func (m Model) Resolve() (Model, error) {
	m = m.clone()
	if err := m.normalize(); err != nil {
		return m, err
	}
	vendor := m.vendor()
	fromEnvironment, valid := m.root(os.Getenv(vendor.urlVariable))
	if m.BaseURL == "" && !valid {
		return m, invalid("", "$%s %s", vendor.urlVariable, badURL)
	}
	m.BaseURL, m.ResponsesAPI = m.address(), m.API() == "responses"

	switch {
	case m.Token != "":
	case m.TokenEnv != "":
		m.Token = getenv(m.TokenEnv)
		if m.Token == "" {
			return m, invalid("", "The key of %s should be in $%s, which is not set. Export it, or change token_env", m.Name(), m.TokenEnv)
		}
	case m.BaseURL == fromEnvironment || origin(m.BaseURL) == origin(vendor.baseURL):
		m.Token = getenv(vendor.keyVariable)
	}
	return m, nil
}

// address returns where the model's requests go.
func (m Model) address() string {
	fromEnvironment, _ := m.root(os.Getenv(m.vendor().urlVariable))
	return cmp.Or(m.BaseURL, fromEnvironment, m.vendor().baseURL)
}

// EndpointID is a digest of the model's address, without its credentials and query. Sessions store it, so it must never change.
func (m Model) EndpointID() string {
	var bare url.URL
	if parsed, err := url.Parse(m.address()); err == nil {
		bare = url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path}
	}
	sum := sha256.Sum256([]byte(bare.String()))
	return hex.EncodeToString(sum[:4])
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func origin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Scheme + "://" + strings.TrimSuffix(strings.ToLower(parsed.Host), ":443")
}

// The address is not repeated, since it may hold a password.
const badURL = "must be an address that starts with http:// or https://, such as http://localhost:11434/v1"

func (m *Model) normalizeURL() error {
	root, valid := m.root(m.BaseURL)
	m.BaseURL = root
	return require(valid, "base_url", badURL)
}

// root strips the path of one API call, which people often paste, from an address.
func (m Model) root(address string) (root string, valid bool) {
	address = strings.TrimSpace(address)
	if address == "" {
		return "", true
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", false
	}
	suffixes := []string{"/chat/completions", "/v1/messages", "/responses"}
	if m.Anthropic {
		suffixes = append(suffixes, "/v1")
	}
	parsed.Path = strings.TrimRight(parsed.Path, "/")
	for _, suffix := range suffixes {
		parsed.Path = strings.TrimSuffix(parsed.Path, suffix)
	}
	return parsed.String(), true
}

func (m Model) checkHeaders() error {
	for name, value := range m.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return invalid("headers", "%q is not a valid HTTP header. Remove spaces from its name and line breaks from its value", name)
		}
	}
	return cmp.Or(
		require(httpguts.ValidHeaderFieldValue(m.Token), "token", "holds a line break or a control character. Paste the key again"),
		require(isVariableName(m.TokenEnv), "token_env", "must be the bare name of a variable, such as MY_API_KEY. A key itself goes in token"),
	)
}

// isVariableName tells a name from a key that was pasted in its place, which an error would go on to show.
func isVariableName(name string) bool {
	const minKeyLength = 30
	looksRandom := len(name) >= minKeyLength && name != strings.ToUpper(name) && strings.ContainsAny(name, "0123456789")
	return !looksRandom && !strings.ContainsAny(name, "$-= ")
}

// FromEnvironment returns an entry for a model id when a vendor's key is in the environment.
func FromEnvironment(id string) (model Model, found bool) {
	hasOpenAI, hasAnthropic := getenv(openAI.keyVariable) != "", getenv(anthropic.keyVariable) != ""
	switch {
	case hasAnthropic && (!hasOpenAI || strings.HasPrefix(strings.ToLower(id), "claude")):
		return Model{Model: id, Anthropic: true, Multimodal: true, ContextWindow: 200_000}, true
	case hasOpenAI && getenv(openAI.urlVariable) == "":
		return Model{Model: id, ResponsesAPI: true, Multimodal: true}, true
	default:
		return Model{Model: id}, hasOpenAI
	}
}
