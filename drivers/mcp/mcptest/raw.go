package mcptest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/loadout/loadout/drivers/mcp"
)

const capabilities = `{"tools":{"listChanged":true},"prompts":{},"resources":{"subscribe":true},` +
	`"completions":{},"logging":{}}`

// rawServer speaks the protocol by hand, so it loses no byte and can misbehave.
type rawServer struct {
	config
	stream *mcp.Stream

	mu          sync.Mutex
	tools       []tool
	initialized bool
	subscribed  bool
	listens     map[string]json.RawMessage // filters by request id
	running     map[string]context.CancelFunc
	questions   map[string]chan mcp.Message
	asked       int
}

func serveRaw(c config) {
	s := &rawServer{
		config: c, stream: mcp.NewStream(os.Stdin, os.Stdout), tools: c.toolList(),
		listens: map[string]json.RawMessage{}, running: map[string]context.CancelFunc{},
		questions: map[string]chan mcp.Message{},
	}
	for {
		m, err := s.stream.Read()
		if err != nil {
			return
		}
		s.mu.Lock()
		s.handle(m)
		s.mu.Unlock()
	}
}

func (s *rawServer) write(m mcp.Message) { _ = s.stream.Write(m) } // the client has gone

func (s *rawServer) notify(method, format string, args ...any) {
	s.write(mcp.Message{Method: method, Params: fmt.Appendf(nil, format, args...)})
}

func (s *rawServer) handle(m mcp.Message) {
	switch {
	case m.IsResponse():
		if waiting := s.questions[string(m.ID)]; waiting != nil {
			delete(s.questions, string(m.ID))
			waiting <- m
		}
	case m.Method == "notifications/cancelled":
		id := string(mcp.Lookup(m.Params, "requestId"))
		delete(s.listens, id)
		if cancel := s.running[id]; cancel != nil {
			cancel()
		}
	case m.Method == "server/discover" && s.discover == "exit":
		os.Exit(1)
	case m.Method == "server/discover" && s.discover == "silent":
	case m.IsRequest():
		r := request{s, m, mcp.Legacy}
		if mcp.Lookup(m.Params, "_meta", mcp.MetaProtocolVersion) != nil && s.speaks(mcp.Modern) {
			r.era = mcp.Modern
		}
		r.serve()
	}
}

type request struct {
	*rawServer
	mcp.Message
	era mcp.Era
}

func (r request) fail(code int64, text string) { r.write(mcp.Failure(r.ID, code, text)) }

// reply takes the members of the result, without braces.
func (r request) reply(format string, args ...any) {
	members := fmt.Appendf([]byte("{"), format, args...)
	if r.era == mcp.Modern {
		members = append(members, `,"resultType":"complete"`...)
		if strings.HasSuffix(r.Method, "/list") || r.Method == "resources/read" || r.Method == "server/discover" {
			members = append(members, `,"ttlMs":0,"cacheScope":"private"`...)
		}
	}
	r.write(mcp.Message{ID: r.ID, Result: append(members, '}'), Extra: r.Extra})
}

func (r request) serve() {
	info := fmt.Sprintf(`{"name":%s,"version":"1.0.0"}`, mcp.Quote(r.name))
	switch legacy := r.era == mcp.Legacy; {
	case !r.speaks(r.era):
		r.write(mcp.Message{ID: r.ID, Error: fmt.Appendf(nil,
			`{"code":%d,"message":"unsupported protocol version","data":{"supported":[%q]}}`,
			mcp.CodeUnsupportedVersion, mcp.LatestModern)})
	case legacy && r.Method == "initialize":
		version, _ := mcp.StringMember(r.Params, "protocolVersion")
		if mcp.EraOf(version) != mcp.Legacy {
			version = mcp.LatestLegacy
		}
		r.initialized = true
		r.reply(`"protocolVersion":%q,"capabilities":%s,"serverInfo":%s,"instructions":%q`,
			version, capabilities, info, instructions)
	case legacy && (r.Method == "ping" || r.Method == "logging/setLevel"):
		r.reply("")
	case legacy && !r.initialized:
		r.fail(mcp.CodeMethodNotFound, "initialize comes first")
	case legacy && (r.Method == "resources/subscribe" || r.Method == "resources/unsubscribe"):
		r.subscribed = r.Method == "resources/subscribe"
		r.reply("")
	case !legacy && r.Method == "server/discover":
		r.reply(`"supportedVersions":[%q],"capabilities":%s,"instructions":%q,"_meta":{%q:%s}`,
			mcp.LatestModern, capabilities, instructions, mcp.MetaServerInfo, info)
	case !legacy && r.Method == "subscriptions/listen":
		filter := mcp.Lookup(r.Params, "notifications")
		r.listens[string(r.ID)] = filter
		r.notify("notifications/subscriptions/acknowledged", `{"notifications":%s,"_meta":{%q:%s}}`,
			filter, mcp.MetaSubscriptionID, r.ID)
	default:
		r.serveFeature()
	}
}

func (r request) serveFeature() {
	switch r.Method {
	case "tools/list":
		r.listTools()
	case "tools/call":
		r.callTool()
	case "resources/list":
		r.reply(`"resources":[{"uri":%q,"name":"greeting"}]`, greetingURI)
	case "resources/templates/list":
		r.reply(`"resourceTemplates":[{"uriTemplate":%q,"name":"item"}]`, itemTemplate)
	case "resources/read":
		if uri, _ := mcp.StringMember(r.Params, "uri"); resourceText(uri) != "" {
			r.reply(`"contents":[{"uri":%s,"text":%s}]`, mcp.Quote(uri), mcp.Quote(resourceText(uri)))
		} else if r.era == mcp.Legacy {
			r.fail(-32002, "no such resource")
		} else {
			r.fail(mcp.CodeInvalidParams, "no such resource")
		}
	case "prompts/list":
		r.reply(`"prompts":[{"name":"greet","arguments":[{"name":"name"}]}]`)
	case "prompts/get":
		if prompt, _ := mcp.StringMember(r.Params, "name"); prompt != "greet" {
			r.fail(mcp.CodeInvalidParams, "no such prompt")
			return
		}
		name, _ := mcp.StringMember(mcp.Lookup(r.Params, "arguments"), "name")
		r.reply(`"messages":[{"role":"user","content":{"type":"text","text":%s}}]`, mcp.Quote("Hello, "+name))
	case "completion/complete":
		r.reply(`"completion":{"values":["alpha","beta"]}`)
	default:
		r.fail(mcp.CodeMethodNotFound, "no such method")
	}
}

func (r request) listTools() {
	cursor, _ := mcp.StringMember(r.Params, "cursor")
	start, _ := strconv.Atoi(cursor)
	tools, next := r.tools[min(start, len(r.tools)):], ""
	if r.loop {
		next = `,"nextCursor":"0"`
	} else if r.page > 0 && len(tools) > r.page {
		tools, next = tools[:r.page], fmt.Sprintf(`,"nextCursor":"%d"`, start+r.page)
	}
	r.reply(`"tools":%s%s`, encode(tools), next)
}

func (r request) callTool() {
	in := invocation{era: r.era, params: r.Params, progress: r.progress, grow: r.grow, touch: r.touch}
	in.name, _ = mcp.StringMember(r.Params, "name")
	in.arguments = mcp.Lookup(r.Params, "arguments")
	in.answer = mcp.Lookup(r.Params, "inputResponses", questionKey)
	switch {
	case !slices.ContainsFunc(r.tools, func(t tool) bool { return t.Name == in.name }):
		r.fail(mcp.CodeInvalidParams, "unknown tool "+in.name)
	case in.name == "raw":
		r.write(mcp.Message{ID: r.ID, Result: mcp.Lookup(in.arguments, "result")})
	case in.name == "emit":
		fmt.Println(strings.ReplaceAll(in.text("line"), "$ID", string(r.ID)))
	case in.name == "freeze":
		r.finish(result{text: "frozen"})
		forever()
	case in.name == "echo":
		r.finish(in.run(context.Background()))
	default:
		ctx, cancel := context.WithCancel(context.Background())
		r.running[string(r.ID)] = cancel
		go func() {
			defer cancel()
			out := r.converse(ctx, in)
			r.mu.Lock()
			defer r.mu.Unlock()
			delete(r.running, string(r.ID))
			if ctx.Err() == nil {
				r.finish(out)
			}
		}()
	}
}

// converse runs a tool, and puts its question to a legacy client.
func (r request) converse(ctx context.Context, in invocation) result {
	out := in.run(ctx)
	if out.question == nil || r.era == mcp.Modern {
		return out
	}
	answered := make(chan mcp.Message, 1)
	r.mu.Lock()
	r.asked++
	out.question.ID = mcp.Quote("q" + strconv.Itoa(r.asked))
	r.questions[string(out.question.ID)] = answered
	r.mu.Unlock()
	r.write(*out.question)
	select {
	case answer := <-answered:
		if err := answer.Err(); err != nil {
			return result{text: err.Error(), failed: true}
		}
		in.answer = answer.Result
		return in.run(ctx)
	case <-ctx.Done():
		r.notify("notifications/cancelled", `{"requestId":%s}`, out.question.ID)
		return result{}
	}
}

func (r request) finish(out result) {
	if out.question != nil {
		r.write(mcp.Message{ID: r.ID, Result: fmt.Appendf(nil,
			`{"resultType":"input_required","inputRequests":%s,"requestState":"asked"}`, out.inputRequests())})
		return
	}
	var key, failed string
	if out.structured != nil {
		key = `,"structuredContent":`
	}
	if out.failed {
		failed = `,"isError":true`
	}
	r.reply(`"content":[{"type":"text","text":%s}]%s%s%s`, mcp.Quote(out.text), key, []byte(out.structured), failed)
}

func (r request) progress(done int) {
	if token := mcp.Lookup(r.Params, "_meta", "progressToken"); token != nil {
		r.notify("notifications/progress", `{"progressToken":%s,"progress":%d,"total":2}`, token, done)
	}
}

func (s *rawServer) grow(t tool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools = append(s.tools, t)
	s.announce("notifications/tools/list_changed", `{}`, s.initialized, "toolsListChanged")
}

func (s *rawServer) touch() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.announce("notifications/resources/updated", `{"uri":"`+greetingURI+`"}`, s.subscribed, "resourceSubscriptions")
}

// announce tells a legacy client if it wants to know, and each modern
// subscription whose filter has the topic.
func (s *rawServer) announce(method, params string, legacy bool, topic string) {
	if legacy {
		s.notify(method, "%s", params)
	}
	for id, filter := range s.listens {
		if mcp.Lookup(filter, topic) != nil {
			tagged, err := mcp.SetMember([]byte(params), "_meta", fmt.Appendf(nil, `{%q:%s}`, mcp.MetaSubscriptionID, id))
			must(err)
			s.notify(method, "%s", tagged)
		}
	}
}

func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	must(err)
	return data
}
