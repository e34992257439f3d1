package mcptest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
)

const (
	greetingURI  = "test://greeting"
	itemTemplate = "test://items/{id}"
	instructions = "A server for tests."
)

// tool is an entry of tools/list.
type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

func newTool(name string) tool {
	return tool{name, "The " + name + " tool of the test server.", json.RawMessage(`{"type":"object"}`)}
}

func (c config) toolList() []tool {
	names := "echo params env pid cwd era sleep hang count crash big fail log elicit sample roots grow touch"
	if !c.sdk {
		names += " freeze raw emit"
	}
	var tools []tool
	for name := range strings.FieldsSeq(names) {
		tools = append(tools, newTool(name))
	}
	tools[0].Description = c.describe
	region := newTool("region")
	region.InputSchema = json.RawMessage(
		`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)
	tools = append(tools, region)
	properties := map[string]json.RawMessage{}
	for i := range c.properties {
		properties["property"+strconv.Itoa(i)] = json.RawMessage(
			`{"type":"string","description":"One of the many settings of this tool."}`)
	}
	for i := range c.tools {
		added := newTool("tool" + strconv.Itoa(i))
		if c.properties > 0 {
			added.InputSchema = fmt.Appendf(nil, `{"type":"object","properties":%s}`, encode(properties))
		}
		tools = append(tools, added)
	}
	return tools
}

// invocation is a tool call, as either kind of server presents it.
type invocation struct {
	name              string
	era               mcp.Era
	params, arguments json.RawMessage
	answer            json.RawMessage // to the question that an earlier run asked
	progress          func(done int)
	grow              func(tool)
	touch             func()
}

// result is what a tool gives, or the question it needs answered first.
type result struct {
	text       string
	structured json.RawMessage
	failed     bool
	question   *mcp.Message
}

// questionKey names the one entry of inputRequests.
const questionKey = "question"

func (r result) inputRequests() json.RawMessage {
	return fmt.Appendf(nil, `{%q:{"method":%q,"params":%s}}`, questionKey, r.question.Method, r.question.Params)
}

func (in invocation) text(name string) string {
	text, _ := mcp.StringMember(in.arguments, name)
	return text
}

func (in invocation) number(name string) int {
	n, _ := strconv.Atoi(string(mcp.Lookup(in.arguments, name)))
	return n
}

func (in invocation) run(ctx context.Context) result {
	switch in.name {
	case "params":
		return result{text: "params", structured: in.params}
	case "env":
		return result{text: os.Getenv(in.text("name"))}
	case "pid":
		return result{text: strconv.Itoa(os.Getpid())}
	case "cwd":
		dir, err := os.Getwd()
		return result{text: dir, failed: err != nil}
	case "era":
		return result{text: string(in.era)}
	case "sleep":
		return in.sleep(ctx, time.After(time.Duration(in.number("ms"))*time.Millisecond))
	case "hang":
		return in.sleep(ctx, nil)
	case "count":
		appendLine(in.text("file"), "called")
		if string(mcp.Lookup(in.arguments, "crash")) == "true" {
			os.Exit(3)
		}
		lines, err := os.ReadFile(in.text("file"))
		return result{text: strconv.Itoa(bytes.Count(lines, []byte("\n"))), failed: err != nil}
	case "crash":
		fmt.Fprintln(os.Stderr, "crashing on request")
		os.Exit(cmp.Or(in.number("code"), 3))
	case "big":
		return result{text: strings.Repeat("x", in.number("bytes"))}
	case "fail":
		return result{text: "failed on request", failed: true}
	case "log":
		fmt.Fprintln(os.Stderr, in.text("text"))
		return result{text: "logged"}
	case "elicit":
		message := mcp.Quote(cmp.Or(in.text("message"), "What is your name?"))
		if url := in.text("url"); url != "" {
			return in.ask("elicitation/create", `{"mode":"url","message":%s,"url":%s,"elicitationId":"e1"}`,
				message, mcp.Quote(url))
		}
		return in.ask("elicitation/create",
			`{"mode":"form","message":%s,`+
				`"requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}`, message)
	case "sample":
		return in.ask("sampling/createMessage",
			`{"messages":[{"role":"user","content":{"type":"text","text":"Say hello."}}],"maxTokens":10}`)
	case "roots":
		return in.ask("roots/list", `{}`)
	case "grow":
		in.grow(newTool(cmp.Or(in.text("name"), "grown")))
		return result{text: "grown"}
	case "touch":
		in.touch()
		return result{text: "touched"}
	}
	if len(in.arguments) > 4096 {
		return result{structured: in.arguments}
	}
	return result{text: in.text("text"), structured: in.arguments}
}

func (in invocation) sleep(ctx context.Context, awake <-chan time.Time) result {
	in.progress(1)
	select {
	case <-awake:
		in.progress(2)
		return result{text: "slept"}
	case <-ctx.Done():
		if file := in.text("file"); file != "" {
			appendLine(file, "cancelled")
		}
		return result{text: "cancelled", failed: true}
	}
}

func (in invocation) ask(method, format string, args ...any) result {
	if in.answer != nil {
		return result{text: string(in.answer), structured: in.answer}
	}
	return result{question: &mcp.Message{Method: method, Params: fmt.Appendf(nil, format, args...)}}
}

// resourceText gives the content of a resource, or "" if there is none.
func resourceText(uri string) string {
	if id, ok := strings.CutPrefix(uri, strings.TrimSuffix(itemTemplate, "{id}")); ok {
		return "item " + id
	}
	if uri == greetingURI {
		return "hello"
	}
	return ""
}
