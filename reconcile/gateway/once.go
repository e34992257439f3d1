package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/loadout/loadout/reconcile/launch"
)

// CallOnce makes one call for a person, under the same restrictions as an app's.
// failed says that the result is the tool's report of an error.
func CallOnce(
	ctx context.Context, applied *launch.Applied, name, tool string, arguments []byte,
) (result json.RawMessage, failed bool, err error) {
	var compact bytes.Buffer
	if json.Compact(&compact, bytes.TrimPrefix(arguments, []byte("\ufeff"))) != nil || compact.Bytes()[0] != '{' {
		return nil, false, errors.New(`the arguments are one JSON object, such as '{"text": "hello"}'`)
	}
	server, err := applied.Server(name)
	if err != nil {
		return nil, false, err
	}
	if text, _ := newDefinition(server).refusal(name, tool, compact.Bytes()); text != "" {
		return nil, false, errors.New(text)
	}
	visit, err := applied.Visit(ctx, name)
	if err != nil {
		return nil, false, err
	}
	defer visit.Close()
	return visit.Call(ctx, tool, compact.Bytes())
}
