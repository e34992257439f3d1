//go:build apps

package apptest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
)

const (
	task     = "Use the tools as you see fit."
	lastWord = "That was the last step."
)

// toolCall is one step of a script. The arguments are JSON.
type toolCall struct{ tool, arguments string }

// turn is one request to the model.
type turn struct {
	// request is all that the model gets, and tools the part that defines what it may call.
	request, tools string
	// result is what came of the step before, as JSON.
	result string
}

// agent is an app whose model protocol the scripted model speaks.
type agent struct {
	app
	// work gives the task to the app, which does not itself ask before it calls a tool of the server.
	work func(m machine, url, server string) rig.Output
	// results lists what came of each tool call in a request.
	results func(modelRequest) []json.RawMessage
	// call and say write a reply of the model.
	call func(w io.Writer, id, server string, c toolCall)
	say  func(w io.Writer, text string)
}

// modelRequest has the fields that matter of both protocols.
type modelRequest struct {
	Tools    json.RawMessage
	Messages []struct{ Content json.RawMessage }
	Input    []struct{ Output json.RawMessage }
}

// play has the model make the calls to a server's tools, one in each turn. Turn 0 is before the first call, and
// turn n holds the result of the nth.
func (a agent) play(m machine, server string, script ...toolCall) []turn {
	m.t.Helper()
	var mu sync.Mutex
	turns := make([]turn, len(script)+1)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		var request modelRequest
		// Apps also ask for titles, token counts and lists of models, and go on without them.
		if err != nil || json.Unmarshal(body, &request) != nil ||
			len(request.Tools) <= len("[]") || !strings.Contains(string(body), task) {
			http.Error(w, "not in the script", http.StatusBadRequest)
			return
		}
		// The conversation itself says how far it is, so a repeated request gets the same reply.
		results := a.results(request)
		step := min(len(results), len(script))
		mu.Lock()
		defer mu.Unlock()
		turns[step] = turn{request: string(body), tools: string(request.Tools)}
		if step > 0 {
			turns[step].result = string(results[step-1])
		}
		w.Header().Set("Content-Type", "text/event-stream")
		if step == len(script) {
			a.say(w, lastWord)
			return
		}
		a.call(w, fmt.Sprint("call_", step), server, script[step])
	}))
	defer provider.Close()
	if out := a.work(m, provider.URL, server); out.Code != 0 || !strings.Contains(out.Stdout, lastWord) {
		m.t.Fatalf("%s did not reach the end of the script:\n%s", a.program, out)
	}
	mu.Lock()
	defer mu.Unlock()
	return turns
}

// event writes one server-sent event, whose other fields are given as JSON members.
func event(w io.Writer, kind, format string, args ...any) {
	_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\": %q, %s}\n\n", kind, kind, fmt.Sprintf(format, args...))
}

var claudeAgent = agent{
	app: claudeCode,
	work: func(m machine, url, server string) rig.Output {
		// Its own tool search holds back every definition, which would hide whether the gateway does.
		m = m.with("ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY=unused", "ENABLE_TOOL_SEARCH=false")
		return m.attempt("claude", "-p", task, "--allowedTools", "mcp__"+server)
	},
	results: func(r modelRequest) (results []json.RawMessage) {
		for _, message := range r.Messages {
			var blocks []struct {
				Type    string
				Content json.RawMessage
			}
			_ = json.Unmarshal(message.Content, &blocks) // Content may be plain text, which holds no result.
			for _, block := range blocks {
				if block.Type == "tool_result" {
					results = append(results, block.Content)
				}
			}
		}
		return results
	},
	call: func(w io.Writer, id, server string, c toolCall) {
		streamMessage(w, id, "tool_use",
			fmt.Sprintf(`{"type": "tool_use", "id": %q, "name": "mcp__%s__%s", "input": {}}`, id, server, c.tool),
			fmt.Sprintf(`{"type": "input_json_delta", "partial_json": %q}`, c.arguments))
	},
	say: func(w io.Writer, text string) {
		streamMessage(w, "last", "end_turn", `{"type": "text", "text": ""}`,
			fmt.Sprintf(`{"type": "text_delta", "text": %q}`, text))
	},
}

// streamMessage writes a reply of one block in Anthropic's Messages protocol.
func streamMessage(w io.Writer, id, stopReason, block, delta string) {
	const usage = `"usage": {"input_tokens": 1, "output_tokens": 1}`
	event(w, "message_start", `"message": {"id": "msg_%s", "type": "message", "role": "assistant", `+
		`"model": "scripted", "content": [], %s}`, id, usage)
	event(w, "content_block_start", `"index": 0, "content_block": %s`, block)
	event(w, "content_block_delta", `"index": 0, "delta": %s`, delta)
	event(w, "content_block_stop", `"index": 0`)
	event(w, "message_delta", `"delta": {"stop_reason": %q}, %s`, stopReason, usage)
	event(w, "message_stop", `"index": 0`)
}

var codexAgent = agent{
	app: codex,
	work: func(m machine, url, server string) rig.Output {
		provider := fmt.Sprintf(`model_providers.local={name="local", base_url=%q, wire_api="responses"}`, url)
		// Unless a server is required, the first turn does not wait long for it.
		return m.attempt("codex", "exec", "-c", provider, "-c", "model_provider=local", "--model", "scripted",
			"-c", "mcp_servers."+server+".default_tools_approval_mode=approve",
			"-c", "mcp_servers."+server+".required=true", task)
	},
	results: func(r modelRequest) (results []json.RawMessage) {
		for _, item := range r.Input {
			if item.Output != nil {
				results = append(results, item.Output)
			}
		}
		return results
	},
	call: func(w io.Writer, id, server string, c toolCall) {
		// Codex gives the model every name with underscores for hyphens.
		name := strings.ReplaceAll(c.tool, "-", "_")
		item := fmt.Sprintf(`{"type": "function_call", "call_id": %q, "namespace": "mcp__%s", "name": %q, "arguments": %q}`,
			id, server, name, c.arguments)
		streamResponse(w, item)
	},
	say: func(w io.Writer, text string) {
		item := fmt.Sprintf(`{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": %q}]}`,
			text)
		streamResponse(w, item)
	},
}

// streamResponse writes a reply of one item in OpenAI's Responses protocol.
func streamResponse(w io.Writer, item string) {
	event(w, "response.created", `"response": {"id": "scripted"}`)
	event(w, "response.output_item.done", `"item": %s`, item)
	event(w, "response.completed", `"response": {"id": "scripted"}`)
}
