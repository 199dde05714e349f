package config

import (
	"net/url"
	"slices"
	"strings"
)

// host is what is known of a vendor's servers.
type host struct {
	// domains also stand for the hosts under them.
	domains []string
	// paths, if there are any, are the only ones that the row is about.
	paths []string
	// api is used unless the entry chooses one.
	api string
}

func hosts() []host {
	return []host{
		// Current GPT models refuse tools on Chat Completions.
		{domains: []string{"api.openai.com"}, api: "responses"},
		// Azure's addresses of single deployments have no Responses.
		{
			domains: []string{"openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com", "openai.azure.us", "openai.azure.cn"},
			paths:   []string{"/openai/v1", "/openai"}, api: "responses",
		},
	}
}

// SelfHosted reports whether the address looks like that of the user's own server: it has no TLS, or Ollama's port.
func (m Model) SelfHosted() bool {
	address, err := url.Parse(m.address())
	return err == nil && (address.Scheme == "http" || address.Port() == "11434")
}

// host returns the row for the model's address, or zero.
func (m Model) host() host {
	root, _ := m.root(m.address())
	address, err := url.Parse(root)
	if err != nil {
		return host{}
	}
	name := "." + strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")
	under := func(domain string) bool { return strings.HasSuffix(name, "."+domain) }
	for _, h := range hosts() {
		if slices.ContainsFunc(h.domains, under) && (h.paths == nil || slices.Contains(h.paths, address.Path)) {
			return h
		}
	}
	return host{}
}
