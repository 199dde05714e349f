package zettcode_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/internal/testkit/seedtest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins/mcp"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/tools"
)

var cacheSeeds = flag.Int("cache.seeds", 2, "how many seeds TestNothingThatWeDoLosesTheCache tries on each API")

// Each seed takes every step once, in an order of its own, with a prompt after about half of them.
func TestNothingThatWeDoLosesTheCache(t *testing.T) {
	seed := seedtest.Seed(t)
	for round := range *cacheSeeds {
		for _, api := range modeltest.APIs {
			t.Run(fmt.Sprintf("%s-%d", api, round), func(t *testing.T) {
				t.Parallel()
				s := newScenario(t, api, seed+uint64(round))
				for _, i := range s.random.Perm(len(steps)) {
					s.take(steps[i])
					if s.random.IntN(2) == 0 {
						s.take(steps[0])
					}
				}
				if s.hits < len(steps)/2 {
					t.Errorf("only %d requests had to hit the cache", s.hits)
				}
			})
		}
	}
}

type step struct {
	name string
	do   func(*scenario)
}

var steps = []step{
	{"prompt", func(s *scenario) {
		s.server.PassTime(2 * time.Minute)
		s.run(zettcode.Request{}, readNotes)
	}},
	{"many calls", func(s *scenario) {
		var reply scripted.Reply
		for i := range 15 {
			reply = reply.And("glob", fmt.Sprintf(`{"pattern":"%d*"}`, i))
		}
		s.run(zettcode.Request{}, reply)
	}},
	{"side question", func(s *scenario) { must(s.session.Aside(s.Context(), "why?")) }},
	{"side question with tools", func(s *scenario) {
		s.run(zettcode.Request{}, scripted.Say(fmt.Sprint("Answer ", len(s.server.Requests()), strings.Repeat(" at length", 1000)))) // It is sent twice, and is no miss.
		s.script(readNotes.And("write_file", `{"path":"aside","content":"x"}`))
		must(s.session.Aside(s.Context(), "why?"))
		equal(s, "the side question's file", s.read("aside"), "")
	}},
	{"plan mode", func(s *scenario) {
		check(s, s.session.UsePlan(true))
		s.run(zettcode.Request{}, readNotes)
		check(s, s.session.UsePlan(false))
	}},
	{"level", func(s *scenario) { check(s, s.session.UsePermission(oneOf(s, zettcode.Ask, zettcode.Deny))) }},
	{"effort", func(s *scenario) {
		if s.api != modeltest.Chat && !s.models[0].OnPlan() { // These have no way to keep the cache.
			check(s, s.session.UseEffort(oneOf[zettcode.Effort](s, "low", "high")))
		}
	}},
	{"mail tools in mid-run", func(s *scenario) {
		s.midRun(func() error { _, err := s.client.NewSession(); return err }, scripted.Call("call_tool", `{"name":"list_sessions"}`))
		holds(s, s.lastRequest(), "send_message", "(idle)")
	}},
	{"steering", func(s *scenario) { s.midRun(func() error { return s.session.Steer("also this") }) }},
	{"cancel in a call", func(s *scenario) { s.midRun(func() error { s.session.Cancel(); return nil }) }},
	{"cancel in a reply", func(s *scenario) { s.run(zettcode.Request{}, scripted.Reply{Text: "Half", Hold: make(chan struct{})}) }},
	{"fewer tools", func(s *scenario) {
		s.run(zettcode.Request{WithoutTools: []string{oneOf(s, "run_shell", "edit_file", "shop__*")}}, readNotes)
	}},
	{"named tools", func(s *scenario) {
		s.run(zettcode.Request{}) // A conversation that began with only these would lack call_tool.
		s.run(zettcode.Request{Tools: []string{"read_file"}}, readNotes)
	}},
	{"instructions", func(s *scenario) {
		s.run(zettcode.Request{Instructions: "Answer in French."})
		holds(s, s.lastRequest(), "Answer in French.")
	}},
	{"subagents", func(s *scenario) { s.run(zettcode.Request{}, delegate("", "first child", "second child")) }},
	{"compaction", func(s *scenario) {
		if err := s.session.Compact(s.Context(), ""); !errors.Is(err, zettcode.ErrNothingToCompact) {
			check(s, err)
		}
	}},
	{"compaction in mid-run", func(s *scenario) { s.run(zettcode.Request{}, readNotes, scripted.Call("compact_context", "{}")) }},
	{"rewind", func(s *scenario) {
		s.run(zettcode.Request{})
		s.verify()
		must(s.session.Rewind(s.Context(), zettcode.RewindOptions{KeepFiles: true}))
		s.cached = 0
	}},
	{"model", func(s *scenario) { must(s.session.UseModel(s.models[s.random.IntN(2)].Model)) }},
	{"fallback", func(s *scenario) { s.run(zettcode.Request{}, readNotes, outOfQuota(), readNotes) }},
	{"fork", func(s *scenario) { s.session = must(s.session.Fork(s.Context())) }},
	{"resume", (*scenario).resume},
	{"resume with other files", func(s *scenario) { s.changeFiles(s.resume) }},
	{"reload", func(s *scenario) { s.changeFiles(func() { check(s, s.client.Reload(s.Context())) }) }},
	{"image", func(s *scenario) {
		var picture bytes.Buffer
		check(s, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 2))))
		s.run(zettcode.Request{Parts: []messages.Part{messages.Picture(picture.Bytes())}})
	}},
	{"resume before the server is up", func(s *scenario) {
		s.starting.Store(new(make(chan struct{})))
		s.resume()
		s.run(zettcode.Request{})
		close(*s.starting.Swap(nil))
		s.awaitServer()
	}},
	{"the server's tools", func(s *scenario) {
		s.awaitServer()
		s.addServerTools(oneOf(s, 1, 40))
		s.awaitServer()
		s.run(zettcode.Request{}, scripted.Call("call_tool", `{"name":"shop__sell_1"}`))
		holds(s, s.lastRequest(), "ran sell_1")
	}},
}

var readNotes = scripted.Call("read_file", `{"path":"notes.txt"}`)

func oneOf[T any](s *scenario, values ...T) T { return values[s.random.IntN(len(values))] }

// scenario is one conversation, with a server that keeps a cache.
type scenario struct {
	project
	api     string
	random  *rand.Rand
	server  *modeltest.Server
	models  []config.Model
	client  *zettcode.Client
	session *zettcode.Session

	shop      *sdk.Server
	shopURL   string
	shopTools int
	// starting holds the MCP server's answers back until it is closed.
	starting atomic.Pointer[chan struct{}]

	mu        sync.Mutex
	replies   []scripted.Reply
	meanwhile func() error
	// unanswered has the places in the server's list of the requests that were cancelled or failed.
	unanswered []int

	ledger
}

// ledger is what the next request of the conversation must find in the cache.
type ledger struct {
	taken          []string
	verified, hits int
	// cached is in tokens. It is zero from a compaction, a rewind or a change of model until the next reply.
	cached int
	// answered is the size of the last request that got a reply.
	answered       int
	model, opening string
	// listed counts the misses in the usage that have been compared.
	listed int
}

func newScenario(t *testing.T, api string, seed uint64) *scenario {
	s := &scenario{project: newProject(t), api: api, random: rand.New(rand.NewPCG(seed, uint64(len(api))))}
	s.server = serveCaching(t, s.answer)
	for _, id := range map[string][]string{
		modeltest.Chat:      {"glm-5", "kimi-k3", "qwen-4"},
		modeltest.Responses: {"gpt-6.2-sol", "gpt-6-luna", "gpt-6.2-astra"},
		modeltest.Anthropic: {"claude-opus-5-5", "claude-sonnet-5-5", "claude-haiku-5-5"},
	}[api] {
		model := s.server.Model(api)
		model.Model, model.InputPrice, model.CacheReadPrice = id, 10, 1
		if api == modeltest.Responses && seed%2 == 1 {
			s.server.RefuseLikeAPlan()
			model.Token, model.Login, model.TokenSource = "", config.LoginChatGPT, signedIn{}
		}
		s.models = append(s.models, model)
	}
	s.models[0].FallbackModel, s.models[1].FallbackModel = s.models[2].Model, s.models[2].Model

	s.shop = sdk.NewServer(&sdk.Implementation{Name: "shop"}, nil)
	s.addServerTools(1)
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.shop }, nil)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if starting := s.starting.Load(); starting != nil {
			<-*starting
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	s.shopURL = site.URL
	s.write("notes.txt", strings.Repeat("A line of notes.\n", 100))
	s.write("AGENTS.md", "Keep <this> & that.\n")
	s.start()
	return s
}

type signedIn struct{}

func (signedIn) Token(context.Context, string) (string, error) { return modeltest.Token, nil }

func (s *scenario) start(more ...zettcode.Option) {
	meanwhile := tools.Func("meanwhile", "Waits.", func(context.Context, struct{}) (string, error) {
		s.mu.Lock()
		do := s.meanwhile
		s.mu.Unlock()
		return "done", do()
	})
	s.client = s.open(append(more, zettcode.WithModels(s.models...), zettcode.WithTools(meanwhile), zettcode.WithServers(mcp.Server{Name: "shop", URL: s.shopURL}),
		sociable, zettcode.Configure(func(c *config.Config) { c.Compaction.Self = true }))...)
	s.session = s.client.Session()
}

func (s *scenario) resume() {
	s.run(zettcode.Request{}) // An unused session is not stored.
	id := s.session.ID()
	check(s, s.client.Close())
	s.start(zettcode.WithResume(id))
}

func (s *scenario) changeFiles(load func()) {
	name := fmt.Sprint("number-", len(s.taken))
	s.write("AGENTS.md", "Keep <this> & that.\nFollow rule "+name+".\n")
	s.write(".agents/skills/"+name+"/SKILL.md", "---\ndescription: Does job "+name+"\n---\nSteps")
	load()
	s.run(zettcode.Request{})
	holds(s, s.lastRequest(), "rule "+name, "job "+name)
}

func (s *scenario) addServerTools(count int) {
	for range count {
		s.shopTools++
		addEcho(s.shop, &sdk.Tool{Name: fmt.Sprint("sell_", s.shopTools), Description: strings.Repeat("Sells <goods>. ", 20)})
	}
}

func (s *scenario) awaitServer() {
	eventually(s, "the tools are listed", func() bool { return must(s.client.CheckServers(s.Context()))[0].Tools == s.shopTools })
}

func (s *scenario) script(replies ...scripted.Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = replies
}

func (s *scenario) run(request zettcode.Request, replies ...scripted.Reply) {
	s.script(replies...)
	request.Prompt = fmt.Sprint("step ", len(s.taken))
	if result, err := zettcode.Wait(s.session.Run(s.Context(), request)); result.Stop != messages.StopCancelled {
		check(s, err)
	}
	s.script()
}

// midRun does something while a tool runs.
func (s *scenario) midRun(do func() error, then ...scripted.Reply) {
	s.mu.Lock()
	s.meanwhile = do
	s.mu.Unlock()
	check(s, s.session.UsePermission(zettcode.Full))
	s.run(zettcode.Request{}, append([]scripted.Reply{scripted.Call("meanwhile", "{}")}, then...)...)
}

func isSubagent(request providers.Request) bool {
	return strings.Contains(request.System, "You are a subagent")
}

func (s *scenario) answer(request providers.Request) scripted.Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	number := len(s.server.Requests()) - 1
	reply := scripted.Say(fmt.Sprint("Answer ", number, strings.Repeat(" in some words", 100)))
	switch {
	case len(request.Tools) == 0 || isSummaryNote(request):
	case isSubagent(request):
		if len(texts(request, messages.RoleTool)) == 0 {
			reply = readNotes
		}
	case len(s.replies) > 0:
		reply, s.replies = s.replies[0], s.replies[1:]
	}
	if reply.Hold != nil || reply.Err != nil {
		s.unanswered = append(s.unanswered, number)
	}
	if reply.Hold != nil {
		s.session.Cancel()
	}
	reply.Text, reply.Reasoning = cmp.Or(reply.Text, fmt.Sprint("Answer ", number)), fmt.Sprint("Thought ", number)
	return reply
}

func (s *scenario) lastRequest() string {
	all := s.server.Requests()
	return string(all[len(all)-1].Body)
}

func (s *scenario) take(next step) {
	s.taken = append(s.taken, next.name)
	next.do(s)
	s.verify()
}

func (s *scenario) verify() {
	if faults := s.server.Faults(); len(faults) > 0 {
		s.Fatalf("after %q: %q", s.taken, faults)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	listed := s.listedMisses()
	for _, sent := range s.server.Requests()[s.verified:] {
		request := must(modeltest.Decode(s.api, sent.Body))
		switch {
		case len(request.Tools) == 0:
			equal(s, "what a transcript wrote to the cache", sent.Cache.Written, 0)
		case isSubagent(request):
			if len(texts(request, messages.RoleTool)) > 0 && sent.Cache.Read == 0 {
				s.Fatalf("after %q: a subagent missed the cache", s.taken)
			}
		default:
			s.verifyHit(sent, request)
			listed = s.verifyListed(sent, request, listed)
		}
		s.verified++
	}
	if len(listed) > 0 {
		s.Fatalf("after %q: the usage lists %+v, which the cache did not see", s.taken, listed)
	}
}

// listedMisses returns those that are new in the usage of all sessions, in order.
func (s *scenario) listedMisses() (misses []messages.CacheMiss) {
	for _, row := range must(s.client.UsageLedger(s.Context())).Sessions {
		misses = append(misses, row.Spending.CacheMisses...)
		tokens := 0
		for _, share := range row.Spending.Shares {
			tokens += share.Tokens
			equal(s, "a share is unknown", share.Kind == messages.CostUnknown, false)
		}
		equal(s, "the tokens of all shares", tokens, row.Usage.TotalTokens())
	}
	slices.SortFunc(misses, func(a, b messages.CacheMiss) int { return a.Time.Compare(b.Time) })
	misses, s.listed = misses[s.listed:], len(misses)
	return misses
}

// verifyListed takes the request's own miss from the start of the listed ones, and returns the rest.
func (s *scenario) verifyListed(sent modeltest.Request, request providers.Request, listed []messages.CacheMiss) []messages.CacheMiss {
	var got messages.CacheMiss
	if len(listed) > 0 && listed[0].Time.Before(sent.Arrived) {
		got, listed = listed[0], listed[1:]
	}
	earlier := s.requestOfLastReply(request)
	cause, tokens := s.seenMiss(earlier, sent, request)
	switch {
	case got.Cause == cause && got.Tokens == tokens:
	case got.Cause == "" && slices.Contains(s.unanswered, s.verified): // The count may never have arrived.
	case got.Cause == "" && s.models[0].OnPlan() && earlier.Cache.Read == 0: // With no prices and no hit, nothing shows that there is a cache.
	case cause == messages.MissCompaction && got.Tokens <= tokens && (got.Cause == cause || got.Cause == ""): // How much of it was kept is an estimate.
	default:
		s.Fatalf("after %q: request %d missed %d tokens (%s), and the usage lists %+v", s.taken, s.verified, tokens, cause, got)
	}
	return listed
}

// requestOfLastReply leaves out the replies to a side question. Without a reply it returns the zero value.
func (s *scenario) requestOfLastReply(request providers.Request) (earlier modeltest.Request) {
	for _, message := range request.Messages {
		if strings.Contains(message.Text(), "That is a side question") {
			break
		}
		var number int
		if _, err := fmt.Sscanf(message.Text(), "Answer %d", &number); err == nil && message.Role == messages.RoleAssistant {
			earlier = s.server.Requests()[number]
		}
	}
	return earlier
}

// seenMiss compares what a request read with the size of an earlier one that it extends. It returns no cause for a hit.
func (s *scenario) seenMiss(earlier, sent modeltest.Request, request providers.Request) (cause messages.MissCause, tokens int) {
	const smallestMiss = 1024
	if earlier.Body == nil {
		return "", 0
	}
	cause, tokens = messages.MissRewind, min(earlier.Cache.Input, sent.Cache.Input)-sent.Cache.Read
	if must(modeltest.Decode(s.api, earlier.Body)).Messages[0].Text() != request.Messages[0].Text() {
		cause, tokens = messages.MissCompaction, sent.Cache.Input-sent.Cache.Read
	} else if gjson.GetBytes(earlier.Body, "model").Str != gjson.GetBytes(sent.Body, "model").Str {
		cause = messages.MissModel
	}
	if tokens < smallestMiss {
		return "", 0
	}
	return cause, tokens
}

func (s *scenario) verifyHit(sent modeltest.Request, request providers.Request) {
	model, opening := gjson.GetBytes(sent.Body, "model").Str, request.Messages[0].Text()
	if model != s.model || opening != s.opening && strings.Contains(opening, "was compacted") {
		s.cached = 0
	}
	least := s.cached
	if isSummaryNote(request) {
		// A mark on a request without a reply might be paid for in vain.
		least = min(least, s.answered)
	}
	if s.api != modeltest.Anthropic {
		const effortItem = 20 // It ends a request that is cancelled, and is not sent again.
		least -= modeltest.CacheStep + effortItem
	}
	if sent.Cache.Read < least {
		s.Fatalf("after %q: request %d has %+v, and %d tokens were cached", s.taken, s.verified, sent.Cache, s.cached)
	}
	if s.cached > 0 {
		s.hits++
	}
	branches := isSummaryNote(request) || strings.Contains(wholeText(request), "That is a side question")
	switch {
	case branches:
	case !slices.Contains(s.unanswered, s.verified):
		s.cached, s.answered, s.model, s.opening = sent.Cache.Input, sent.Cache.Input, model, opening
	case s.cached > 0:
		s.cached = sent.Cache.Input
	}
}
