package modeltest_test

import (
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"go.uber.org/goleak"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func post(t *testing.T, url, body string) *http.Response {
	t.Helper()
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func TestFaultyRequestsAreRefused(t *testing.T) {
	const (
		hi     = `{"role":"user","content":"hi"}`
		call   = `{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"a","content":"x"}`
	)
	for _, c := range []struct{ path, list, fault string }{
		{"/chat/completions", call + "," + hi + "," + result, "has no result"},
		{"/chat/completions", result, "answers no call"},
		{"/chat/completions", call + "," + result + "," + call + "," + result, "repeated"},
		{"/chat/completions", strings.Replace(call, `"{}"`, `""`, 1), "not a JSON object"},
		{"/chat/completions", hi + `,{"role":"system","content":"x"}`, "system message"},
		{"/chat/completions", `{"role":"assistant","content":""}`, "empty"},
		{"/responses", `{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}`, "has no result"},
		{"/responses", `{"type":"reasoning","encrypted_content":"x"},` + hi, "nothing follows"},
		{"/v1/messages", `{"role":"assistant","content":[{"type":"tool_use","id":"f.a:0","name":"f","input":{}}]}`, "not valid"},
		{"/v1/messages", `{"role":"assistant","content":[{"type":"thinking","thinking":"x"}]}`, "no signature"},
		{"/v1/messages", `{"role":"user","content":[{"type":"text","text":" "}]}`, "blank"},
		{"/v1/messages", `{"role":"user","content":[{"type":"text","text":"x"},{"type":"tool_result"}]}`, "out of place"},
		{"/v1/messages", `{"role":"user","content":[{"type":"image","source":{"media_type":"image/png","data":"AAAA"}}]}`, "not of type"},
	} {
		server, field := modeltest.Serve(scripted.New().Next), "messages"
		if c.path == "/responses" {
			field = "input"
		}
		response := post(t, server.URL+c.path, `{"model":"m","max_tokens":9,"`+field+`":[`+c.list+`]}`)
		response.Body.Close()
		server.Close()
		if faults := server.Faults(); response.StatusCode != http.StatusBadRequest || len(faults) != 1 || !strings.Contains(faults[0], c.fault) {
			t.Errorf("%s: got %d and %q, want %q", c.list, response.StatusCode, faults, c.fault)
		}
	}
}

func TestCloseCutsAHeldReply(t *testing.T) {
	server := modeltest.Serve(func(providers.Request) scripted.Reply { return scripted.Reply{Hold: make(chan struct{})} })
	response := post(t, server.URL+"/chat/completions", `{"model":"m","messages":[{"role":"user","content":"hi"}]}`)
	defer response.Body.Close()
	if request := server.Requests()[0]; request.API != modeltest.Chat || !request.Answered.IsZero() {
		t.Errorf("got %+v while the reply is held", request)
	}
	server.Close()
	if request := server.Requests()[0]; request.Answered.Before(request.Arrived) {
		t.Errorf("got %+v after the close", request)
	}
}

func TestConfigTOMLHoldsTheModel(t *testing.T) {
	server := modeltest.Serve(nil)
	defer server.Close()
	for _, api := range modeltest.APIs {
		var file struct{ Models []config.Model }
		want := server.Model(api)
		want.Chat = api == modeltest.Chat
		if err := toml.Unmarshal([]byte(server.ConfigTOML(api)), &file); err != nil || !reflect.DeepEqual(file.Models, []config.Model{want}) {
			t.Errorf("%s: got %+v, %v", api, file, err)
		}
	}
}
