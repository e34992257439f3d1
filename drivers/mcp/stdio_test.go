package mcp_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/drivers/mcp/mcptest"
)

func TestAwkwardStarts(t *testing.T) {
	for _, test := range []struct {
		flags, preferred string
		era              mcp.Era // "" where either will do
		starts           int
	}{
		{"", "", "", 1},
		{"-banner -era modern", "", mcp.Modern, 1},
		{"-banner -era legacy", "", mcp.Legacy, 1},
		{"-era legacy -discover silent", "", mcp.Legacy, 1},
		{"-era legacy -discover exit", "", mcp.Legacy, 2},
		{"-era legacy -discover exit", mcp.LatestLegacy, mcp.Legacy, 1},
		{"-era legacy -discover exit -delay 700ms", "", mcp.Legacy, 2},
		{"-era legacy -delay 700ms", "", mcp.Legacy, 1},
		{"-era modern -delay 700ms", "", mcp.Modern, 1},
		{"-sdk -era legacy -delay 700ms", "", mcp.Legacy, 1},
		{"-sdk -era modern -delay 700ms", "", mcp.Modern, 1},
		{"-sdk -delay 700ms", "", "", 1},
	} {
		t.Run(test.flags+test.preferred, func(t *testing.T) {
			t.Parallel()
			starts := filepath.Join(t.TempDir(), "starts")
			target := mcptest.Target(append(strings.Fields(test.flags), "-starts", starts)...)
			c := connect(t, target, mcp.Options{Version: test.preferred})
			if test.era != "" {
				equal(t, "era", c.Era(), test.era)
			}
			equal(t, "echo", mcptest.Text(call(t, c, "echo", `{"text":"hi"}`)), "hi")
			equal(t, "starts", len(lines(starts)), test.starts)
		})
	}
}

func TestAFailedStartNamesItsCause(t *testing.T) {
	var log logBuffer
	target := mcptest.Target("-print", "WHY", "-exit", "7")
	target.Env, target.Stderr = append(target.Env, "WHY=no database"), &log
	_, err := mcp.Connect(t.Context(), target, mcp.Options{})
	if exit, ok := errors.AsType[*mcp.ExitError](err); !ok || exit.Code != 7 {
		t.Errorf("got %v", err)
	}
	equal(t, "logged", strings.Contains(log.String(), "WHY=no database\n"), true)

	target = mcptest.Target("-delay", "1h")
	target.StartTimeout = 50 * time.Millisecond
	_, err = mcp.Connect(t.Context(), target, mcp.Options{})
	equal(t, "timed out", errors.Is(err, mcp.ErrStartTimeout), true)

	target.Dir = filepath.Join(t.TempDir(), "absent")
	_, err = mcp.Connect(t.Context(), target, mcp.Options{})
	equal(t, "names the folder", strings.Contains(fmt.Sprint(err), "not a folder"), true)

	_, err = mcp.Connect(t.Context(), mcp.Target{Command: []string{target.Dir}}, mcp.Options{})
	equal(t, "names the command", strings.Contains(fmt.Sprint(err), "cannot start "+target.Dir), true)
}

func TestTheChildGetsOnlyItsOwnEnvironment(t *testing.T) {
	t.Setenv("OURS", "secret")
	c := connect(t, mcp.Target{Command: mcptest.Command()}, mcp.Options{})
	equal(t, "inherited", mcptest.Text(call(t, c, "env", `{"name":"OURS"}`)), "")
}

func TestStrayOutputIsLogged(t *testing.T) {
	var log logBuffer
	target := mcptest.Target("-banner")
	target.Stderr = &log
	connect(t, target, mcp.Options{}).Close()
	equal(t, "log", log.String(), "Welcome to mcptest\n{\"level\":\"info\",\"id\":1}\nready> \n")
}

func TestACrashLeavesTheOutcomeUnknown(t *testing.T) {
	file := filepath.Join(t.TempDir(), "count")
	c := connect(t, mcptest.Target(), mcp.Options{})
	_, err := try(t, c, "count", fmt.Sprintf(`{"file":%s,"crash":true}`, mcp.Quote(file)))
	if exit, ok := errors.AsType[*mcp.ExitError](err); !ok || exit.Code != 3 || errors.Is(err, mcp.ErrUndelivered) {
		t.Errorf("got %v", err)
	}
	equal(t, "cause", c.Err(), err)
	_, err = try(t, c, "echo", `{}`)
	equal(t, "the next is undelivered", errors.Is(err, mcp.ErrUndelivered), true)
	equal(t, "runs", len(lines(file)), 1)
}

func TestSendNeverWaitsForAChildThatDoesNotRead(t *testing.T) {
	c := connect(t, mcptest.Target(), mcp.Options{})
	call(t, c, "freeze", `{}`)
	_, large := start(c, "echo", `{"text":"`+strings.Repeat("x", 4<<20)+`"}`)
	_, behind := start(c, "echo", `{}`)
	c.Close()
	equal(t, "half written", errors.Is(await(t, large), mcp.ErrUndelivered), true)
	equal(t, "never written", errors.Is(await(t, behind), mcp.ErrUndelivered), true)
}

func TestABrokenResponseFailsOnlyItsCall(t *testing.T) {
	c := connect(t, mcptest.Target(), mcp.Options{})
	_, err := try(t, c, "emit", fmt.Sprintf(`{"line":%s}`, mcp.Quote(`{"jsonrpc":"2.0","id":$ID,"result":{"n":NaN}}`)))
	equal(t, "malformed", errors.Is(err, mcp.ErrMalformed), true)
	call(t, c, "echo", `{}`)
}

func TestAnOversizedResponseEndsTheConnection(t *testing.T) {
	c := connect(t, mcptest.Target(), mcp.Options{})
	_, err := try(t, c, "big", fmt.Sprintf(`{"bytes":%d}`, mcp.MaxMessage))
	equal(t, "too large", errors.Is(err, mcp.ErrTooLarge), true)
}

func TestUnknownEnvelopeMembersSurvive(t *testing.T) {
	c := connect(t, mcptest.Target(), mcp.Options{})
	request := toolCall("echo", `{}`)
	request.Extra = []byte(`,"trace":[1]`)
	replies := make(chan mcp.Message, 1)
	c.Send(request, func(m mcp.Message, _ error) { replies <- m })
	equal(t, "extra", string(await(t, replies).Extra), `,"trace":[1]`)
}
