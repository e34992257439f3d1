package gateway

import (
	"encoding/json"
	"fmt"

	"github.com/loadout/loadout/spec"
)

// approved runs proceed if the user allows this call of a tool, and else answers the app.
func (c *call) approved(u *upstream, tool string, _ json.RawMessage, proceed func()) {
	switch p := u.policy.Load(); {
	case p == nil:
		c.fail(u.unavailable(errOff))
	case spec.MatchesAny(p.AlwaysAllow, tool):
		proceed()
	default:
		c.fail(fmt.Sprintf("The tool %.80q of server.%s needs approval; add it to always_allow in the manifest.", tool, u.name))
	}
}
