package gateway

import (
	"fmt"

	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/spec"
)

// approved runs proceed if the user allows this call of a tool, now or after a
// question, and else answers the app. The request is in the server's own terms.
// Nothing in the definition approves a tool, since the server wrote it.
func (c *call) approved(u *upstream, e *entry, proceed func()) {
	switch p, tool := u.policy.Load(), e.own; {
	case p == nil:
		c.fail(u.unavailable(errOff))
	case spec.MatchesAny(p.AlwaysAllow, tool), c.g.book.Allows(u.name, p.Server, e.identity()):
		proceed()
	case c.refused(p):
	case !c.showsForms():
		c.g.applied.Log(u.name, "refused a call of %.80q: the app cannot ask for approval", tool)
		c.fail(fmt.Sprintf(
			"The tool %.80[1]q of server.%[2]s needs the user's approval, and this app cannot ask for it. "+
				"The user can add the tool to always_allow of server.%[2]s in the manifest and apply, or run: loadout trust --allow %[2]s %[3]s%[4]s",
			tool, u.name, shellWord(tool), c.g.applied.Flag()))
	default:
		c.askApproval(u, p, e, proceed)
	}
}

func (c *call) askApproval(u *upstream, asked *policy, e *entry, proceed func()) {
	tool := e.own
	arguments, err := mcp.Member(c.request.Params, "arguments")
	if err != nil {
		// The server might read other arguments than the user is shown.
		c.invalid(`a tool call has at most one "arguments", spelled just so`)
		return
	}
	message := fmt.Sprintf("Allow the tool %.200q of the server %q? Its arguments:\n%s", tool, u.name, summary(arguments))
	c.pose(choice(message, []decision{allowOnce, alwaysAllow, deny}, func(d decision) {
		switch p := u.policy.Load(); {
		case d == deny:
			c.g.applied.Log(u.name, "refused a call of %.80q: not approved", tool)
			c.fail(fmt.Sprintf("The user did not approve this call of the tool %.80q of server.%s, so it was denied. "+
				"Where nobody is there to ask, the user can add it to that server's always_allow in the manifest.", tool, u.name))
		case p == nil:
			c.fail(u.unavailable(errOff))
		case c.refused(p):
		case launchDigest(p.Server) != launchDigest(asked.Server):
			c.fail(fmt.Sprintf("server.%s changed while the user was asked, so the tool was not called; call it again.", u.name))
		default:
			if d == alwaysAllow {
				if err := c.g.book.Allow(u.name, p.Server, e.identity()); err != nil {
					go c.g.report(fmt.Errorf("the tool %.80q of server.%s is allowed only this once: %w", tool, u.name, err))
				}
			}
			c.allowedOnce.Store(true)
			proceed()
		}
	}))
}

// shellWord keeps a server's choice of name out of a command that the user is to paste.
func shellWord(tool string) string {
	for i, r := range tool {
		if plain := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'; !plain && (i == 0 || r != '-' && r != '.') {
			return "TOOL"
		}
	}
	return tool
}
