package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"log"
	"os"
)

const echoArg = "-echo"

// echoServer is a stdio MCP server that does next to nothing, so that what a relay adds stands out. Its one tool
// returns its text, or the server's process id where it is given none.
func echoServer() {
	in := bufio.NewReaderSize(os.Stdin, 64<<10)
	for {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct {
				Arguments struct{ Text json.RawMessage }
			}
		}
		if err := json.Unmarshal(line, &request); err != nil {
			log.Fatal(err)
		}
		var answer string
		switch text := request.Params.Arguments.Text; request.Method {
		case "initialize":
			answer = `"result":{"protocolVersion":"` + protocolVersion + `","capabilities":{"tools":{}},"serverInfo":{"name":"echo","version":"1"}}`
		case "ping":
			answer = `"result":{}`
		case "tools/list":
			answer = `"result":{"tools":[{"name":"echo","inputSchema":{"type":"object","properties":{"text":{"type":"string"}}}}]}`
		case "tools/call":
			if text == nil {
				text = fmt.Appendf(nil, `"%d"`, os.Getpid())
			}
			answer = `"result":{"content":[{"type":"text","text":` + string(text) + `}]}`
		default:
			answer = `"error":{"code":-32601,"message":"Method not found"}`
		}
		if request.ID != nil {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.ID, answer)
		}
	}
}
