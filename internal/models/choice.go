package models

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// Choice returns what a session stores to find its model again.
func (p *Pool) Choice(entry config.Model, effort messages.Effort) *messages.ModelChoice {
	choice := &messages.ModelChoice{Name: entry.Name(), Model: entry.Model, Effort: effort}
	if p.custom[entry.Name()] == nil {
		choice.Endpoint = entry.EndpointID()
	}
	return choice
}

// Find returns the name of the entry that has the choice's name, or else its id, at the same endpoint.
// Its error is a sentence for the user.
func (p *Pool) Find(entries []config.Model, choice messages.ModelChoice) (string, error) {
	if choice == (messages.ModelChoice{}) {
		return "", errors.New("The session does not say which model it used.") //nolint:staticcheck // a sentence
	}
	sameName := func(entry config.Model) bool { return entry.Name() == choice.Name }
	sameID := func(entry config.Model) bool { return entry.Model == choice.Model }
	change := "is no longer configured"
	for _, same := range []func(config.Model) bool{sameName, sameID} {
		for _, entry := range entries {
			// Only the caller knows where a provider of its own leads.
			if same(entry) && (p.custom[entry.Name()] != nil || entry.EndpointID() == choice.Endpoint) {
				return entry.Name(), nil
			}
		}
		if slices.ContainsFunc(entries, same) {
			change = "now leads to another endpoint"
		}
	}
	return "", fmt.Errorf("The session's model, %s, %s.", plain.Line(cmp.Or(choice.Name, choice.Model), 80), change) //nolint:staticcheck // a sentence
}
