// Package mcptest provides real MCP servers for tests, as child processes and
// as HTTP handlers, well behaved or not. The program never imports it.
//
// Call [Init] first in TestMain and start [Command] or [Target], or register
// [Main] as a testscript command. All take the same flags:
//
//	-era both|legacy|modern  the eras spoken (default both)
//	-sdk                     build the server on the official SDK; HTTP always is
//	-name NAME               serverInfo.name (default mcptest)
//	-tools N                 add N tools, tool0 and on, that echo
//	-properties N            give each of those N properties
//	-page N                  list N items a page
//	-describe TEXT           the description of echo
//	-json                    HTTP: answer with JSON instead of event streams
//
// For a child only:
//
//	-starts FILE             append our process id to FILE on starting
//	-banner                  print lines that are not JSON on stdout
//	-delay DURATION          start slowly
//	-discover silent|exit    ignore server/discover, or exit on it
//	-exit CODE               exit at once, after any -print
//	-print VARIABLE          print its value on stderr
//	-stubborn                ignore end of input and SIGTERM
//	-grandchild FILE         leave a stubborn child holding stdout; its id goes in FILE
//	-loop                    repeat one list cursor for ever (not with -sdk)
//
// The tools, with their arguments:
//
//	echo ...       structuredContent is the arguments, byte for byte; the text is a short argument "text"
//	params         structuredContent is the whole params, _meta included
//	env name       the value of a variable
//	pid, cwd, era  of the server; era is that of the call
//	sleep ms file  reports progress 1 of 2, waits, reports 2 of 2; appends "cancelled" to file if it is
//	hang file      as sleep, but for ever
//	count file     appends a line and gives the number of lines; with crash: true, then exits
//	crash code     exits (default 3), so for a child only
//	freeze         answers, then never reads again (not with -sdk)
//	big bytes      a text of that size
//	fail           a result with isError
//	log text       prints on stderr
//	elicit message url, sample, roots    ask the client; structuredContent is its answer
//	grow name      adds a tool and announces the change
//	touch          announces an update of test://greeting to its subscribers
//	region region  echoes; the argument is marked x-mcp-header
//	raw result     the argument is the whole result (not with -sdk)
//	emit line      prints the line on stdout, with $ID replaced, in place of a response (not with -sdk)
//
// There is also the resource test://greeting, the template test://items/{id},
// the prompt greet with its argument name, and completion to alpha and beta.
package mcptest

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/spec"
)

// marker, as the first argument, turns a test binary into a server.
const marker = "mcptest-server"

type config struct {
	era, name, describe, starts, discover, print, grandchild string
	sdk, json, banner, stubborn, loop, idle                  bool
	tools, properties, page, exit                            int
	delay                                                    time.Duration
}

func parse(args []string) config {
	var c config
	flags := flag.NewFlagSet("mcptest", flag.PanicOnError)
	flags.StringVar(&c.era, "era", "both", "")
	flags.StringVar(&c.name, "name", "mcptest", "")
	flags.StringVar(&c.describe, "describe", "Gives back its arguments.", "")
	flags.StringVar(&c.starts, "starts", "", "")
	flags.StringVar(&c.discover, "discover", "", "")
	flags.StringVar(&c.print, "print", "", "")
	flags.StringVar(&c.grandchild, "grandchild", "", "")
	flags.BoolVar(&c.sdk, "sdk", false, "")
	flags.BoolVar(&c.json, "json", false, "")
	flags.BoolVar(&c.banner, "banner", false, "")
	flags.BoolVar(&c.stubborn, "stubborn", false, "")
	flags.BoolVar(&c.loop, "loop", false, "")
	flags.BoolVar(&c.idle, "idle", false, "")
	flags.IntVar(&c.tools, "tools", 0, "")
	flags.IntVar(&c.properties, "properties", 0, "")
	flags.IntVar(&c.page, "page", 0, "")
	flags.IntVar(&c.exit, "exit", -1, "")
	flags.DurationVar(&c.delay, "delay", 0, "")
	must(flags.Parse(args))
	return c
}

func (c config) speaks(era mcp.Era) bool { return c.era == "both" || c.era == string(era) }

// Init runs the server and exits, if this process was started as a [Command].
func Init() {
	if len(os.Args) > 1 && os.Args[1] == marker {
		Main()
	}
}

// Command is the command line that runs this test binary as a server.
func Command(flags ...string) []string {
	self, err := os.Executable()
	must(err)
	return append([]string{self, marker}, flags...)
}

// Target starts [Command].
func Target(flags ...string) mcp.Target {
	// The race detector otherwise sleeps for a second at exit.
	return mcp.Target{Command: Command(flags...), Transport: spec.Stdio, Env: []string{"GORACE=atexit_sleep_ms=0"}}
}

// Main serves on stdin and stdout as the process's flags say, and exits.
func Main() {
	args := os.Args[1:]
	if len(args) > 0 && args[0] == marker {
		args = args[1:]
	}
	c := parse(args)
	if c.stubborn {
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP, os.Interrupt)
	}
	if c.idle {
		os.Stderr.Close() // tells the parent that signals are ignored
		forever()
	}
	if c.starts != "" {
		appendLine(c.starts, strconv.Itoa(os.Getpid()))
	}
	if c.print != "" {
		fmt.Fprintf(os.Stderr, "%s=%s\n", c.print, os.Getenv(c.print))
	}
	if c.grandchild != "" {
		appendLine(c.grandchild, strconv.Itoa(startGrandchild()))
	}
	if c.exit >= 0 {
		os.Exit(c.exit)
	}
	if c.banner {
		fmt.Print("Welcome to mcptest\n{\"level\":\"info\",\"id\":1}\n\nready> ")
	}
	time.Sleep(c.delay)
	if c.sdk {
		serveSDK(c)
	} else {
		serveRaw(c)
	}
	if c.stubborn {
		forever()
	}
	os.Exit(0)
}

func startGrandchild() int {
	command := Command("-stubborn", "-idle")
	child := exec.Command(command[0], command[1:]...)
	child.Stdout = os.Stdout
	ready, err := child.StderrPipe()
	must(err)
	must(child.Start())
	_, _ = ready.Read(make([]byte, 1)) // ends when the child closes its end
	return child.Process.Pid
}

// forever outlasts any test, yet a process that a failed test leaves does end.
func forever() {
	time.Sleep(10 * time.Minute)
	os.Exit(1)
}

func appendLine(path, line string) {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(err)
	defer file.Close()
	_, err = fmt.Fprintln(file, line)
	must(err)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
