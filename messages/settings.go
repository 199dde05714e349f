package messages

import "slices"

// Effort is how much a model reasons before it answers.
type Effort string

// The efforts, from least to most.
const (
	EffortOff     Effort = "off"
	EffortMinimal Effort = "minimal"
	EffortLow     Effort = "low"
	EffortMedium  Effort = "medium"
	EffortHigh    Effort = "high"
	EffortXHigh   Effort = "xhigh"
	EffortMax     Effort = "max"
)

// Efforts returns every effort, from least to most.
func Efforts() []Effort {
	return []Effort{EffortOff, EffortMinimal, EffortLow, EffortMedium, EffortHigh, EffortXHigh, EffortMax}
}

// Nearest returns the accepted effort that is closest to e, and the lower of two that are equally close.
func (e Effort) Nearest(accepted []Effort) Effort {
	all := Efforts()
	at := slices.Index(all, e)
	for distance := range all {
		for _, i := range []int{at - distance, at + distance} {
			if i >= 0 && i < len(all) && slices.Contains(accepted, all[i]) {
				return all[i]
			}
		}
	}
	return e
}

// Permission decides what happens when the model wants to run a command.
type Permission string

// The permission levels, from fewest rights to most.
const (
	PermissionDeny Permission = "deny"
	PermissionAsk  Permission = "ask"
	PermissionSafe Permission = "safe"
	PermissionFull Permission = "full"
)

// Permissions returns every level, from fewest rights to most.
func Permissions() []Permission {
	return []Permission{PermissionDeny, PermissionAsk, PermissionSafe, PermissionFull}
}

// Rights are what a run may do.
type Rights struct {
	Level Permission `json:"level"`
	// Plan refuses every change, and ReadOnly every command too.
	Plan     bool `json:"plan,omitempty"`
	ReadOnly bool `json:"read_only,omitempty"`
}

// Lower returns the rights that both allow. A level that is not known allows nothing.
func (r Rights) Lower(other Rights) Rights {
	levels := Permissions()
	rank := min(slices.Index(levels, r.Level), slices.Index(levels, other.Level))
	return Rights{Level: levels[max(rank, 0)], Plan: r.Plan || other.Plan, ReadOnly: r.ReadOnly || other.ReadOnly}
}

// Settings are what a session works with, unless a run is started with others.
type Settings struct {
	Model      ModelInfo  `json:"model"`
	Effort     Effort     `json:"effort"`
	Permission Permission `json:"permission"`
	// Check is the command that must succeed before a run is done, if any.
	Check string `json:"check,omitempty"`
}

// SessionCheck is a check that a session was given, with the workspace and the level that it ran at.
type SessionCheck struct {
	Command    string     `json:"command"`
	Workspace  string     `json:"workspace"`
	Permission Permission `json:"permission"`
}
