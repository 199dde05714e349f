package alias_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/alias"
	"github.com/zettcode/zettcode/tools"
)

func targets() (all []alias.Target) {
	others := []tools.Tool{tools.TodoWrite(), tools.AskUser(), tools.WebFetch(), tools.Task(tools.TaskChoices{})}
	for _, tool := range slices.Concat(tools.FileTools(), tools.ShellTools(), others) {
		all = append(all, alias.Target{Name: tool.Name, BuiltIn: true, Schema: tool.Schema})
	}
	return append(all, alias.Target{Name: "github__search"})
}

func TestTranslate(t *testing.T) {
	all := targets()
	for _, c := range [][2]string{
		{`Bash {"command":"a","timeout":1500}`, `run_shell {"command":"a","timeout_seconds":2}`},
		{`bash {"command":"a","timeout":"600000"}`, `run_shell {"command":"a","timeout_seconds":600}`},
		{`bash {"command":"a","timeout":30}`, `run_shell {"command":"a","timeout_seconds":30}`},
		{`bash {"command":"a","timeout":1800}`, `run_shell {"command":"a","timeout_seconds":1800}`},
		{`Bash {"command":"a","dangerouslyDisableSandbox":true}`, `run_shell {"command":"a","outside_sandbox":true}`},
		{`Bash {"command":"a","timeout":600000,"run_in_background":true}`, `run_shell {"background":true,"command":"a"}`},
		{`container.exec {"cmd":["ls","a b"],"timeout_ms":1}`, `run_shell {"command":"ls 'a b'","timeout_seconds":1}`},
		{`exec_command {"cmd":"a","shell":"/bin/bash","tty":true,"sandbox_permissions":"require_escalated","justification":"b"}`, `run_shell {"command":"a","outside_sandbox":true,"tty":true}`},
		{`exec_command {"cmd":"a","shell":"fish","env":{"A":"b"},"stdin":""}`, `run_shell {"command":"a","env":{"A":"b"},"shell":"fish"}`},
		{`run_shell_command {"command":"a","dir_path":"b","is_background":true}`, `run_shell {"background":true,"command":"a","workdir":"b"}`},
		{`run_shell {"command":"a","cmd":"b"}`, `run_shell {"cmd":"b","command":"a"}`},
		{`run_shell {"arguments":"{\"command\":\"a\"}"}`, `run_shell {"command":"a"}`},
		{`BashOutput {"bash_id":"1","filter":"x"}`, `shell_job {"action":"output","id":"1"} filter`},
		{`KillShell {"shell_id":"1"}`, `shell_job {"action":"kill","id":"1"}`},
		{`job_output {"shell_id":"1","wait":true}`, `shell_job {"action":"wait","id":"1"}`},
		{`write_stdin {"session_id":1,"chars":"y\n","yield_time_ms":2000}`, `shell_job {"action":"write","id":1,"input":"y\n","timeout_seconds":2}`},
		{`write_stdin {"session_id":1,"chars":""}`, `shell_job {"action":"wait","id":1,"timeout_seconds":5}`},

		{`read {"filePath":"a","offset":10,"limit":5}`, `read_file {"line_count":5,"path":"a","start_line":10}`},
		{`read {"path":"a","offset":10.0,"limit":-1}`, `read_file {"path":"a","start_line":10}`},
		{`read_file {"absolute_path":"/a","offset":10}`, `read_file {"path":"/a","start_line":11}`},
		{`read_file {"target_file":"a","start_line_one_indexed":3,"end_line_one_indexed_inclusive":4,"should_read_entire_file":false}`, `read_file {"line_count":2,"path":"a","start_line":3}`},
		{`Read {"file_path":"a.PNG"}`, `view_image {"path":"a.PNG"}`},
		{`list_dir {"relative_workspace_path":"","depth":2}`, `read_file {"path":"."} depth`},
		{`str_replace_editor {"command":"view","path":"a","view_range":[2,-1]}`, `read_file {"path":"a","start_line":2}`},
		{`str_replace_editor {"command":"create","path":"a","file_text":""}`, `write_file {"content":"","path":"a"}`},
		{`str_replace_editor {"command":"str_replace","path":"a","old_str":"b","new_str":""}`, `edit_file {"edits":[{"new_text":"","old_text":"b"}],"path":"a"}`},
		{`Write {"path":"a","contents":"b","overwrite":false,"append":false}`, `write_file {"content":"b","overwrite":false,"path":"a"}`},
		{`edit {"filePath":"a","oldString":"b","newString":"c","replaceAll":true}`, `edit_file {"edits":[{"new_text":"c","old_text":"b","replace_all":true}],"path":"a"}`},
		{`edit {"path":"a","edits":{"oldText":"b","newText":"c","type":"replace","id":1}}`, `edit_file {"edits":[{"new_text":"c","old_text":"b"}],"path":"a"} id type`},
		{`edit {"path":"a","edits":[{"oldText":"b","newText":"c","type":"regex","newText2":"d"}]}`, `edit_file {"edits":[{"newText2":"d","new_text":"c","old_text":"b","type":"regex"}],"path":"a"}`},
		{`replace {"file_path":"a","old_string":"b","new_string":"c","instruction":"d","expected_replacements":2}`, `edit_file {"edits":[{"new_text":"c","old_text":"b"}],"expected_replacements":2,"path":"a"}`},

		{`Grep {"pattern":"a","-C":2,"-c":true,"-n":true,"type":"rust"}`, `grep {"context":2,"glob":"*.rs","pattern":"a"} -c`},
		{`grep {"pattern":"a(","literal":true,"ignoreCase":true,"include":["*.c","*.h"]}`, `grep {"glob":"*.c,*.h","ignore_case":true,"pattern":"a\\("}`},
		{`grep_search {"query":"a","case_sensitive":false,"exclude_pattern":"*.md"}`, `grep {"glob":"!*.md","ignore_case":true,"pattern":"a"}`},
		{`Grep {"pattern":"a","-A":1,"-B":2,"output_mode":"files_with_matches","multiline":true}`, `grep {"after":1,"before":2,"multiline":true,"output":"files","pattern":"a"}`},
		{`grep_search {"query":"a","include_pattern":"src/**","exclude_pattern":"*.md, *.txt"}`, `grep {"glob":"src/**,!*.md,!*.txt","pattern":"a"}`},
		{`grep {"pattern":"a","include":["*.go","!*_test.go"],"exclude":["*.{a,b}"],"output":""}`, `grep {"glob":"*.go,!*_test.go,!*.{a,b}","pattern":"a"}`},
		{`glob {"pattern":"**/*","ignore":["*.md"]}`, `glob {"pattern":"**/*,!*.md"}`},
		{`functions.GLOB:0 {"glob_pattern":"*","target_directory":"a"}`, `glob {"path":"a","pattern":"*"}`},
		{`glob<|channel|>commentary {"pattern":"*"}`, `glob {"pattern":"*"}`},

		{`update_plan {"explanation":"a","plan":[{"step":"b","status":"pending"}]}`, `todo_write {"todos":[{"content":"b","status":"pending"}]}`},
		{`write_todos {"todos":[{"description":"a","status":"cancelled"},{"description":"b","status":"done"}]}`, `todo_write {"todos":[{"content":"b","status":"completed"}]}`},
		{`todo_write {"todos":[],"merge":true}`, `todo_write {"merge":true,"todos":[]}`},
		{`Agent {"description":"a","prompt":"b","subagent_type":"Explore","isolation":"worktree"}`, `task {"agent":"Explore","description":"a","isolate":true,"prompt":"b"}`},
		{`AskUserQuestion {"questions":[{"question":"a","header":"b","multiSelect":true,"options":[{"label":"c","description":"d"},{"label":"e"}]}]}`, `ask_user {"allow_multiple":true,"options":["c: d","e"],"question":"a"}`},
		{`WebFetch {"url":"https://a.test","prompt":"b","method":"POST"}`, `web_fetch {"method":"POST","url":"https://a.test"}`},
		{`web_fetch {"prompt":"Sum up https://a.test/b."}`, `web_fetch {"url":"https://a.test/b"}`},
		{`mcp__github__search {"Query":"a"}`, `github__search {"Query":"a"}`},
		{`WebSearch {"query":"a"}`, `WebSearch {"query":"a"}`},
	} {
		name, arguments, _ := strings.Cut(c[0], " ")
		call := alias.Translate(alias.Call{Name: name, Arguments: json.RawMessage(arguments)}, all)
		if got := strings.Join(append([]string{call.Name, string(call.Arguments)}, call.Ignored...), " "); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func FuzzTranslate(f *testing.F) {
	f.Add("Edit", `{"file_path":"a","edits":[null,{"old_string":"b"}]}`)
	f.Add("shell", `{"command":[],"timeout":1e308}`)
	f.Add("update_plan", `{"plan":[null,{"status":"done"}]}`)
	f.Add("question", `{"questions":[null],"options":[{"label":"a"}]}`)
	f.Add("view", `{"args":{"offset":-1,"view_range":[1,2]}}`)
	f.Add("grep", `{"pattern":"a","include":["b"],"type":"c"}`)
	all := targets()
	f.Fuzz(func(t *testing.T, name, arguments string) {
		if call := alias.Translate(alias.Call{Name: name, Arguments: json.RawMessage(arguments)}, all); json.Valid([]byte(arguments)) && !json.Valid(call.Arguments) {
			t.Errorf("%s", call.Arguments)
		}
	})
}
