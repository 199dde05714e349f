package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// Server is the MCP server that a tool belongs to.
type Server struct {
	Name string
	// Description says what it is for, and Instructions how to use its tools. Both may be empty.
	Description, Instructions string
}

// Found is one hit of find_tools.
type Found struct {
	Tool Tool
	// Choice is set if the hit is not the tool itself, but something to call it with.
	Choice *Choice
}

func (f Found) name() string {
	if f.Choice == nil {
		return f.Tool.Name
	}
	return fmt.Sprintf("%s with %s %q", f.Tool.Name, f.Choice.Argument, f.Choice.Value)
}

// A search returns MostFound hits: the first with their definitions, and the rest by name.
const (
	MostFound   = 15
	mostDefined = 5
)

type findToolsArgs struct {
	Query string `json:"query" jsonschema_description:"What you want to do, in a few words, or exact names."`
}

// FindTools returns the tool with which the model searches for those that a request leaves out.
func FindTools(find func(query string) []Found) Tool {
	const description = "Search the tools and skills that are not in your list, such as those of MCP servers. " +
		"Returns the best five definitions. Search once for each thing that you need."
	return Define("find_tools", description, Reads, func(_ string, args findToolsArgs) (Call, error) {
		if plain.IsBlank(args.Query) {
			return Call{}, errors.New("query is empty: say what you want to do")
		}
		return Call{
			Action: messages.Action{Doing: "Finding", Done: "Found", Subject: "tools for " + plain.Line(args.Query, subjectBytes)},
			Run: func(context.Context, *Env) (Result, error) {
				found := find(args.Query)
				return Result{Text: definitions(found), Display: messages.Display{Summary: plain.Count(len(found), "hit"), Quiet: true}}, nil
			},
		}, nil
	}).With(Traits{Kind: messages.ToolThink, BuiltIn: true})
}

func definitions(found []Found) string {
	var texts, instructions, more []string
	explained := map[*Server]bool{nil: true}
	for i, hit := range found {
		if i >= mostDefined {
			more = append(more, hit.name())
			continue
		}
		if hit.Choice != nil {
			texts = append(texts, "## "+hit.name()+"\n"+hit.Choice.Description)
			continue
		}
		texts = append(texts, fmt.Sprintf("## %s\n%s\nArguments: %s", hit.name(), strings.TrimSpace(hit.Tool.Description), hit.Tool.Schema()))
		if server := hit.Tool.Server; !explained[server] && server.Instructions != "" {
			explained[server], instructions = true, append(instructions, server.Explanation())
		}
	}
	if more != nil {
		texts = append(texts, "Weaker matches, whose definitions you get by searching for their names: "+plain.List(more))
	}
	return cmp.Or(strings.Join(append(texts, instructions...), "\n\n"),
		"Nothing matches. Try other words, the name of a server, or the language that its tools are described in.")
}

// Explanation returns the instructions for the model.
func (s *Server) Explanation() string {
	return "About all tools of the server " + s.Name + ":\n" + s.Instructions
}
