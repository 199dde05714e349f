package modeltest

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// checkBinding applies Claude's rule to the thinking that this server signed: the system prompt, the tools and the content
// before a block are unchanged, and thinking is left out only from the start. It returns the signature for the reply's thinking.
func checkBinding(request providers.Request) (string, error) {
	prefix, previous := sha256.New(), ""
	fmt.Fprintf(prefix, "%q %v", request.System, request.Tools)
	bound := func() string { return fmt.Sprintf("%s-%.6x-", signature, prefix.Sum(nil)) }
	for i, message := range request.Messages {
		for j, part := range message.Parts {
			signed := strings.Trim(string(part.Replay), `"`)
			if !strings.HasPrefix(signed, signature) {
				continue
			}
			if follows, ok := strings.CutPrefix(signed, bound()); !ok || previous != "" && follows != previous {
				return "", fmt.Errorf("messages.%d.content.%d: Invalid `signature` in `thinking` block. The block is bound to a different conversation", i, j)
			}
			previous = fmt.Sprintf("%.6x", sha256.Sum256(part.Replay))
		}
		fmt.Fprintf(prefix, "%s %v", message.Role, message.Result != nil && message.Result.IsError)
		for _, part := range message.Parts {
			switch part.Kind {
			case messages.PartText:
				fmt.Fprintf(prefix, "%d %s", len(part.Text), part.Text)
			case messages.PartImage:
				prefix.Write(part.Image.Data)
			case messages.PartCall:
				fmt.Fprintf(prefix, "%s %s %s", part.Call.ID, part.Call.Name, part.Call.Arguments)
			}
		}
	}
	return bound() + previous, nil
}
