package app

import (
	"slices"

	"github.com/loadout/loadout/spec"
)

// WorkspaceVariable tells `loadout run` the workspace, for an app that starts
// its servers somewhere else.
const WorkspaceVariable = "LOADOUT_WORKSPACE"

// sessionVariables are how a process reaches the Linux keyring.
var sessionVariables = []string{"DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"}

// relayed is the server that an app starts in place of a supervised one, or of
// all gateway ones.
func (r *Renderer) relayed(dialect spec.Dialect, p Placement, readings []reading) spec.Server {
	server := *p.Server
	relay := spec.Server{Command: "loadout", Args: spec.Literals("run", p.Address.Name()), Env: map[string]spec.Value{}}
	if server.Mode == spec.Gateway {
		relay.Args = spec.Literals("serve")
	}
	for _, reading := range readings {
		if p.NamesApps {
			relay.Args = append(relay.Args, "--app", spec.Literal(reading.app))
		}
	}
	relay.Args = append(relay.Args, spec.Literals(r.Arguments...)...)
	if dialect.WorkspaceRoot != "" {
		relay.Env[WorkspaceVariable] = spec.Ref(spec.WorkspaceRoot)
	}
	if dialect.Withholds && (dialect.Variable != "" || dialect.ForwardedVariables != "") {
		variables := server.Names(spec.Env)
		if dialect.ForwardedVariables != "" && (server.URL != "" || server.Names(spec.Secret) != nil || server.Names(spec.CommandOutput) != nil) {
			variables = slices.Concat(variables, sessionVariables)
		}
		for _, variable := range variables {
			relay.Env[variable] = spec.Ref(spec.Env, variable)
		}
	}
	// The app must not give up sooner than the relay does.
	if dialect.StartTimeout != "" && holds(dialect, server.StartTimeout) {
		relay.StartTimeout = server.StartTimeout
	}
	if dialect.CallTimeout != "" && holds(dialect, server.CallTimeout) {
		relay.CallTimeout = server.CallTimeout
	}
	return relay
}
