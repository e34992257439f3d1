package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/loadout/loadout/drivers/mcp"
)

func init() { programs["canned"] = canned }

// canned is a server that answers tools/list and tools/call with the files list.json and call.json.
func canned() {
	for in := mcp.NewStream(os.Stdin, io.Discard); ; {
		m, err := in.Read()
		if err != nil {
			return
		}
		result := []byte(`{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"canned"}}`)
		if name, ok := strings.CutPrefix(m.Method, "tools/"); ok {
			result, _ = os.ReadFile(name + ".json")
		}
		switch {
		case m.Method == "server/discover":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no"}}`+"\n", m.ID)
		case m.ID != nil:
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", m.ID, result)
		}
	}
}

// denseMessages is a server's list and result, and the arguments of a call. Empty ones are small.
type denseMessages struct{ tools, result, arguments string }

const aTool = `{"name":"t","inputSchema":{"type":"object"}}`

func (p trial) applyCanned(d denseMessages, mode string) {
	p.save("list.json", `{"tools":[`+d.tools+aTool+`]}`)
	p.save("call.json", `{"content":[`+d.result+`{"type":"text","text":"done"}]}`)
	p.applyServers(fmt.Sprintf("mode = %q\npreload = true\n", mode),
		"server \"up\" {\ncommand = \"canned\"\nalways_allow = [\"t\"]\n",
		"guard {\ntools = [\"*\"]\npattern = \"never\"\n}\n}\n")
}

// converse lists the tools and calls one through a relay, and gives the last answer.
func (p trial) converse(d denseMessages, tool string, args ...string) (answer string) {
	cmd := p.within(args...)
	in, err := cmd.StdinPipe()
	p.must(err)
	out, err := cmd.StdoutPipe()
	p.must(err)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	p.must(cmd.Start())
	lines := bufio.NewReader(out)
	for id, request := range []string{
		`"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}`,
		`"tools/list"`,
		`"tools/call","params":{"name":"` + tool + `","arguments":{"a":[` + d.arguments + `0]}}`,
	} {
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":%s}`+"\n", id, request)
		for line, err := "", error(nil); err == nil && !strings.Contains(line, fmt.Sprintf(`"id":%d`, id)); {
			line, err = lines.ReadString('\n')
			answer = line
		}
	}
	p.must(in.Close())
	if err := cmd.Wait(); err != nil {
		p.Fatalf("%v\n%.1000s\n%.300s", err, &complaints, answer)
	}
	return answer
}

func TestPeakMemoryOfMessages(t *testing.T) {
	if !*peaks {
		t.Skip("just test-memory runs it")
	}
	fill := func(unit string) string { return strings.Repeat(unit, (mcp.MaxMessage-4096)/len(unit)) }
	for name, build := range map[string]func() denseMessages{
		"list of numbers": func() denseMessages { return denseMessages{tools: fill("0,")} },
		"list of tools": func() denseMessages {
			return denseMessages{tools: numbered(99_000, `{"name":"t#","description":"`+strings.Repeat("a ", 300)+`"},`)}
		},
		"schema of objects": func() denseMessages {
			return denseMessages{tools: `{"name":"u","inputSchema":{"enum":[` + fill(`{"a":0},`) + `0]}},`}
		},
		"result of objects":    func() denseMessages { return denseMessages{result: fill("{},")} },
		"result of text":       func() denseMessages { return denseMessages{result: `{"text":"` + fill(`\n`) + `"},`} },
		"arguments of strings": func() denseMessages { return denseMessages{arguments: fill(`"",`)} },
		"arguments of objects": func() denseMessages { return denseMessages{arguments: fill(`{"a":0},`)} },
	} {
		t.Run(name, func(t *testing.T) {
			p, d := newTrial(t), build()
			note := func(command, out string) {
				t.Logf("peak MB: %s %s", command, p.read("../peak"))
				if !strings.Contains(out, "done") && !strings.Contains(out, " tokens") && !strings.Contains(out, "limit of") {
					t.Errorf("%s neither did its job nor named a limit: %.300s", command, out)
				}
			}
			p.applyCanned(d, "supervised")
			note("run", p.converse(d, "t", append(p.capped(), "run", "up")...))
			for _, args := range [][]string{{"tools", "up"}, {"call", "up", "t"}} {
				out, _ := p.attempt(append(p.capped(), args...)...)
				note(args[0], out)
			}
			p.applyCanned(d, "gateway")
			note("serve", p.converse(d, "up__t", append(p.capped(), "serve")...))
		})
	}
}

func TestAListOfTooManyToolsIsRefused(t *testing.T) {
	p := newTrial(t)
	p.applyCanned(denseMessages{tools: strings.Repeat("0,", 10*mb)}, "supervised")
	p.contains(p.fails("-memory=200", "tools", "up"), "limit of 100,000 members")
}
