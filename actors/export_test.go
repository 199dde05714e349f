package actors

import (
	"context"
	"path"
	"strings"
)

// Running returns the ids of the actors whose role has this name, or of all.
func Running(role string) (ids []string) {
	for _, bucket := range system().ProcessRegistry.LocalPIDs.LocalPIDs {
		for id := range bucket.Items() {
			if strings.HasPrefix(id, "workspace") && strings.HasPrefix(path.Base(id), role) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// Crash makes the actors of a role panic, by a message that they do not know.
func Crash(role string) {
	life := context.Background()
	unknown := map[string]any{
		"workspace": envelope[workspaceMessage]{life: life}, "session": envelope[sessionMessage]{life: life},
		"provider": envelope[providerMessage]{life: life}, "tool executor": envelope[executorMessage]{life: life},
		"subagent": envelope[sessionMessage]{life: life}, "sandbox": envelope[sandboxMessage]{life: life},
	}
	for _, id := range Running(role) {
		system().Root.Send(system().NewLocalPID(id), unknown[role])
	}
}
