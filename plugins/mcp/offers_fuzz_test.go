package mcp

import "testing"

func FuzzOtherAgentsOfferOnlyValidServers(f *testing.F) {
	f.Add(`{"projects":{"/w":{"mcpServers":{"a":{"command":"$A"}}}},"mcpServers":{"b":{"httpUrl":"u"}}}`)
	f.Add("[mcp_servers.a]\nurl = 'u'\nbearer_token_env_var = 'T'\nenv_http_headers = { X = 'Y' }\ntool_timeout_sec = 1.5")
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(text, workspace string) ([]Server, []error){parseClaude, parseGemini, parseCodex} {
			servers, _ := parse(text, "/w")
			for _, server := range servers {
				if _, err := (document{}).add(server); err != nil {
					t.Errorf("%v cannot be imported: %v", server, err)
				}
			}
		}
	})
}
