package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"strconv"
	"time"
)

const echoArg = "-echo"

// echoServer is an MCP server that does next to nothing, so that what a relay adds stands out. Its one tool returns
// its text, or the server's process id where it is given none.
func echoServer(args []string) {
	e := echo{tools: []byte(`[{"name":"echo","inputSchema":{"type":"object","properties":{"text":{"type":"string"}}}}]`)}
	flags := flag.NewFlagSet(echoArg, flag.ExitOnError)
	address := flags.String("listen", "", "serve HTTP at this `address` in place of stdio")
	flags.Func("tools", "list the tools in this JSON `file`", func(path string) (err error) {
		e.tools, err = os.ReadFile(path)
		return err
	})
	_ = flags.Parse(args) // Parse exits by itself on an error.
	if *address != "" {
		log.Fatal((&http.Server{Addr: *address, Handler: e, ReadHeaderTimeout: time.Minute}).ListenAndServe())
	}
	in := bufio.NewReaderSize(os.Stdin, 64<<10)
	for {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		if reply := e.reply(line); reply != nil {
			_, _ = os.Stdout.Write(reply)
		}
	}
}

type echo struct{ tools []byte }

func (e echo) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := bytes.NewBuffer(make([]byte, 0, r.ContentLength+bytes.MinRead))
	if _, err := body.ReadFrom(r.Body); err != nil {
		return
	}
	reply := e.reply(body.Bytes())
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
	_, _ = w.Write(reply)
}

// reply is nil for a notification.
func (e echo) reply(message []byte) []byte {
	var request struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Arguments struct{ Text json.RawMessage }
		}
	}
	if err := json.Unmarshal(message, &request); err != nil {
		log.Fatal(err)
	}
	if request.ID == nil {
		return nil
	}
	var answer string
	switch text := request.Params.Arguments.Text; request.Method {
	case "initialize":
		answer = `"result":{"protocolVersion":"` + protocolVersion + `","capabilities":{"tools":{}},` +
			`"serverInfo":{"name":"echo","version":"1"}}`
	case "ping":
		answer = `"result":{}`
	case "tools/list":
		answer = `"result":{"tools":` + string(e.tools) + `}`
	case "tools/call":
		if text == nil {
			text = fmt.Appendf(nil, `"%d"`, os.Getpid())
		}
		answer = `"result":{"content":[{"type":"text","text":` + string(text) + `}]}`
	default:
		answer = `"error":{"code":-32601,"message":"Method not found"}`
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.ID, answer)
}
