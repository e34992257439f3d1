package mcp

import (
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

var (
	errNoResponse  = errors.New("the server ended its answer without a readable response")
	errWrongAnswer = errors.New("the server's reply does not answer this request: it has another id, or is no response")
)

// toSDK rewraps a message for the SDK's transports. The payload stays bytes.
func toSDK(m Message) jsonrpc.Message {
	var value any
	_ = json.Unmarshal(m.ID, &value) // a notification has none
	id, _ := jsonrpc.MakeID(value)   // ParseMessage admits no other type
	if !m.IsResponse() {
		return &jsonrpc.Request{ID: id, Method: m.Method, Params: m.Params}
	}
	if failure, ok := errors.AsType[*Error](m.Err()); ok {
		converted := &jsonrpc.Error{Code: failure.Code, Message: failure.Message, Data: failure.Data}
		return &jsonrpc.Response{ID: id, Error: converted}
	}
	if len(m.Result) == 0 {
		m.Result = json.RawMessage(`{}`)
	}
	return &jsonrpc.Response{ID: id, Result: m.Result}
}

// fromSDK undoes toSDK. It fails for the response that the SDK makes up when a stream ends early.
func fromSDK(message jsonrpc.Message) (m Message, err error) {
	var id jsonrpc.ID
	switch message := message.(type) {
	case *jsonrpc.Request:
		id, m.Method, m.Params = message.ID, message.Method, message.Params
	case *jsonrpc.Response:
		id, m.Result = message.ID, message.Result
		if failure, ok := errors.AsType[*jsonrpc.Error](message.Error); ok {
			m.Result = nil
			m.Error, err = json.Marshal(failure)
		} else if m.Result == nil {
			err = errNoResponse
		}
	}
	if err == nil && id.IsValid() {
		m.ID, err = json.Marshal(id.Raw())
	}
	return m, err
}
