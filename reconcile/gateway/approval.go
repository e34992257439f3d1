package gateway

import (
	"fmt"
	"strings"

	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/spec"
)

// approved forwards the call if the user allows it, now or after a
// question, and else answers the app. The request is in the server's own terms.
// Nothing in the definition approves a tool, since the server wrote it.
func (t *toolCall) approved(e *entry) {
	c, u := t.call, t.call.u
	switch def, tool := u.definition.Load(), e.own; {
	case def == nil:
		c.fail(u.unavailable(errOff))
	case spec.MatchesAny(def.AlwaysAllow, tool), c.g.book.Allows(u.name, def.Server, e.identity()):
		c.forward()
	case c.refused(def):
	case !c.dialog.showsForms():
		c.g.applied.Log(u.name, "refused a call of %.80q: the app cannot ask for approval", tool)
		c.failf(
			"The tool %.80[1]q of server.%[2]s needs the user's approval, and this app cannot ask for it. "+
				"The user can add the tool to always_allow of server.%[2]s in the manifest and apply, "+
				"or run: loadout trust --allow %[2]s %[3]s%[4]s",
			tool, u.name, shellWord(tool), c.g.applied.Flag())
	default:
		t.askApproval(def, e)
	}
}

func (t *toolCall) askApproval(asked *definition, e *entry) {
	c, u, tool := t.call, t.call.u, e.own
	arguments, err := mcp.Member(c.request.Params, "arguments")
	if err != nil {
		// The server might read other arguments than the user is shown.
		c.invalid(`a tool call has at most one "arguments", spelled just so`)
		return
	}
	const question = "Allow the tool %.200q of the server %q? Its arguments:\n%s"
	message := fmt.Sprintf(question, tool, u.name, summary(arguments))
	c.dialog.ask(choice(message, []decision{allowOnce, alwaysAllow, deny}, func(d decision) {
		switch def := u.definition.Load(); {
		case d == deny:
			c.g.applied.Log(u.name, "refused a call of %.80q: not approved", tool)
			c.failf("The user did not approve this call of the tool %.80q of server.%s, so it was denied. "+
				"Where nobody is there to ask, the user can add it to that server's always_allow in the manifest.",
				tool, u.name)
		case def == nil:
			c.fail(u.unavailable(errOff))
		case c.refused(def):
		case launchDigest(def.Server) != launchDigest(asked.Server):
			c.failf("server.%s changed while the user was asked, so the tool was not called; call it again.", u.name)
		default:
			if d == alwaysAllow {
				if err := c.g.book.Allow(u.name, def.Server, e.identity()); err != nil {
					go c.g.report(fmt.Errorf("the tool %.80q of server.%s is allowed only this once: %w", tool, u.name, err))
				}
			}
			c.allowedOnce.Store(true)
			c.forward()
		}
	}))
}

// shellWord gives a tool's name for a command that the user is to paste. The server chose
// that name, so one that a shell could read as more than a word becomes a placeholder.
func shellWord(tool string) string {
	dashed := strings.ReplaceAll(tool, ".", "-")
	if plain(dashed) != dashed || strings.HasPrefix(dashed, "-") {
		return "TOOL"
	}
	return tool
}
