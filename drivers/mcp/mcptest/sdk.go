package mcptest

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/loadout/loadout/drivers/mcp"
)

// Handler is a server built on the official SDK. It speaks the deprecated
// HTTP+SSE transport at paths that end in /sse, and streamable HTTP at all
// others. A new Handler knows no session of an old one, like a restarted server.
func Handler(flags ...string) http.Handler {
	c := parse(flags)
	c.sdk = true
	server := newSDKServer(c)
	find := func(*http.Request) *sdk.Server { return server }
	streamable := func(stateless bool) http.Handler {
		return sdk.NewStreamableHTTPHandler(find, &sdk.StreamableHTTPOptions{
			Stateless: stateless, JSONResponse: c.json,
			MaxRequestBodyBytes: mcp.MaxMessage, PropagateRequestCancellation: stateless,
		})
	}
	sse, legacy, modern := sdk.NewSSEHandler(find, nil), streamable(false), streamable(true)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch asksModern := r.Header.Get("Mcp-Protocol-Version") == mcp.LatestModern; {
		case strings.HasSuffix(r.URL.Path, "/sse"):
			sse.ServeHTTP(w, r)
		case asksModern && c.speaks(mcp.Modern):
			modern.ServeHTTP(w, r)
		case c.speaks(mcp.Legacy):
			legacy.ServeHTTP(w, r)
		default:
			http.Error(w, "this server speaks only "+mcp.LatestModern, http.StatusBadRequest)
		}
	})
}

func serveSDK(c config) {
	// It ends with an error when the client hangs up.
	transport := &sdk.IOTransport{Reader: os.Stdin, Writer: os.Stdout, MaxLineLength: mcp.MaxMessage}
	_ = newSDKServer(c).Run(context.Background(), transport)
}

func newSDKServer(c config) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: c.name, Version: "1.0.0"}, &sdk.ServerOptions{
		Instructions:              instructions,
		PageSize:                  c.page,
		SupportedProtocolVersions: slices.DeleteFunc(mcp.Versions(), func(v string) bool { return !c.speaks(mcp.EraOf(v)) }),
		SubscribeHandler:          func(context.Context, *sdk.SubscribeRequest) error { return nil },
		UnsubscribeHandler:        func(context.Context, *sdk.UnsubscribeRequest) error { return nil },
		CompletionHandler: func(context.Context, *sdk.CompleteRequest) (*sdk.CompleteResult, error) {
			return &sdk.CompleteResult{Completion: sdk.CompletionResultDetails{Values: []string{"alpha", "beta"}}}, nil
		},
	})
	// The SDK accepts initialize whichever revisions it is told to support.
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "initialize" && !c.speaks(mcp.Legacy) {
				return nil, &jsonrpc.Error{Code: mcp.CodeUnsupportedVersion, Message: "unsupported protocol version"}
			}
			return next(ctx, method, request)
		}
	})
	for _, t := range c.toolList() {
		addTool(server, t)
	}
	read := func(_ context.Context, r *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		contents := []*sdk.ResourceContents{{URI: r.Params.URI, Text: resourceText(r.Params.URI)}}
		return &sdk.ReadResourceResult{Contents: contents}, nil
	}
	server.AddResource(&sdk.Resource{URI: greetingURI, Name: "greeting"}, read)
	server.AddResourceTemplate(&sdk.ResourceTemplate{URITemplate: itemTemplate, Name: "item"}, read)
	server.AddPrompt(&sdk.Prompt{Name: "greet", Arguments: []*sdk.PromptArgument{{Name: "name"}}},
		func(_ context.Context, r *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
			content := &sdk.TextContent{Text: "Hello, " + r.Params.Arguments["name"]}
			return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: content}}}, nil
		})
	return server
}

func addTool(server *sdk.Server, t tool) {
	handle := func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		params := encode(r.Params)
		// A notification fails only when the client has gone.
		out := invocation{
			name: t.Name, era: mcp.EraOf(r.ProtocolVersion()), params: params, arguments: r.Params.Arguments,
			answer: mcp.Lookup(params, "inputResponses", questionKey),
			grow:   func(t tool) { addTool(server, t) },
			touch:  func() { _ = server.ResourceUpdated(ctx, &sdk.ResourceUpdatedNotificationParams{URI: greetingURI}) },
			progress: func(done int) {
				if token := r.Params.GetProgressToken(); token != nil {
					progress := &sdk.ProgressNotificationParams{ProgressToken: token, Progress: float64(done), Total: 2}
					_ = r.Session.NotifyProgress(ctx, progress)
				}
			},
		}.run(ctx)
		if out.question != nil {
			asking := &sdk.CallToolResult{RequestState: "asked"}
			return asking, json.Unmarshal(out.inputRequests(), &asking.InputRequests)
		}
		done := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: out.text}}, IsError: out.failed}
		if out.structured != nil {
			done.StructuredContent = out.structured
		}
		return done, nil
	}
	server.AddTool(&sdk.Tool{Name: t.Name, Description: t.Description, InputSchema: t.InputSchema}, handle)
}
