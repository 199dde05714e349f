package conversation

import (
	"reflect"
	"testing"
	"time"

	"github.com/zettcode/zettcode/messages"
)

var start = time.Unix(1000, 0)

func fold(events ...messages.Event) State {
	var s State
	for _, event := range events {
		s.Apply(event, start)
	}
	return s
}

func user(words string) *messages.Message { return messages.User(messages.Text(words)) }

func finished(stop messages.Stop) messages.Event {
	return messages.Finished{Result: messages.Result{Stop: stop}}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestRunFollowsItsEvents(t *testing.T) {
	a, b := &messages.ToolCall{ID: "a"}, &messages.ToolCall{ID: "b"}
	retry := messages.Retrying{Attempt: 1, Wait: time.Second}
	s := fold(messages.RunStarted{Kind: messages.RunPrompt}, retry,
		messages.ToolStarted{Call: a}, messages.ToolStarted{Call: b}, messages.SubagentUpdated{CallID: "a"}, messages.SubagentUpdated{CallID: "b"},
		messages.ToolFinished{ToolResult: &messages.ToolResult{CallID: "a"}}, messages.ReasoningDelta{})
	equal(t, "run", *s.Run, Run{
		Kind: messages.RunPrompt, Started: start, Phase: "Thinking", Retry: retry, RetryAt: start.Add(time.Second),
		Calls: []*messages.ToolCall{b}, Subagents: map[string]messages.SubagentUpdated{"b": {CallID: "b"}},
	})
	s.Apply(finished(messages.StopCancelled), start)
	equal(t, "state", s, State{Used: true, Runs: 1, Stop: messages.StopCancelled})
}

func TestQueuesFollowTheirEvents(t *testing.T) {
	one, two, aside := user("one"), user("two"), []*messages.Message{user("why")}
	s := fold(messages.RunStarted{}, messages.SteeringQueued{Message: one}, messages.SteeringQueued{Message: two},
		messages.AsidesChanged{Waiting: aside}, messages.SteeringTaken{Count: 1})
	equal(t, "steering", s.Steering, []*messages.Message{two})
	s.Apply(finished(messages.StopDone), start)
	equal(t, "steering after the run", s.Steering, nil)
	equal(t, "asides after the run", s.Asides, aside)
	equal(t, "steering that was queued before the reader came", len(fold(messages.SteeringTaken{Count: 2}).Steering), 0)
}

func TestPlanIsReadyOnceAPromptEndsWellInPlanMode(t *testing.T) {
	on, done := messages.PlanChanged{On: true}, finished(messages.StopDone)
	prompt, aside := messages.RunStarted{Kind: messages.RunPrompt}, messages.RunStarted{Kind: messages.RunAside}
	equal(t, "in plan mode", fold(on, prompt, done).PlanReady, true)
	equal(t, "an aside later", fold(on, prompt, done, aside, finished(messages.StopCancelled)).PlanReady, true)
	equal(t, "outside plan mode", fold(prompt, done).PlanReady, false)
	equal(t, "only an aside", fold(on, aside, done).PlanReady, false)
	equal(t, "cancelled", fold(on, prompt, done, prompt, finished(messages.StopCancelled)).PlanReady, false)
	equal(t, "switched since", fold(on, prompt, done, on).PlanReady, false)
}

func TestRewindDropsWhatTheReplayMayNotBringBack(t *testing.T) {
	todos := []messages.Todo{{Content: "Read"}}
	s := fold(messages.Replayed{}, messages.Titled{Title: "Paging"}, messages.PlanChanged{On: true}, messages.RunStarted{Kind: messages.RunPrompt},
		messages.Prompted{}, messages.Replied{Message: user("answer")}, messages.Replied{Message: messages.User()},
		messages.ToolFinished{ToolResult: &messages.ToolResult{Display: messages.Display{Todos: &todos}}}, finished(messages.StopDone))
	equal(t, "last answer", s.LastAnswer, "answer")
	equal(t, "todos", s.Todos, todos)
	s.Apply(messages.Rewound{}, start)
	s.Apply(messages.Replayed{}, start)
	equal(t, "state", s, State{Title: "Paging", Used: true, Replays: 2, Runs: 1})
}

func TestEndOfTheEventsEndsTheRun(t *testing.T) {
	s := fold(messages.RunStarted{}, messages.SteeringQueued{Message: user("one")})
	s.End()
	equal(t, "state", s, State{Ended: true, Runs: 1})
}
