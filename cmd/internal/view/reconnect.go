package view

// Reconnected is the JSON document of reconnect.
type Reconnected struct {
	Format int    `json:"format"`
	Server string `json:"server,omitempty"`
	// Reached counts connections: a server has one in each app that runs it.
	Reached int `json:"reached"`
}

// Reconnected says how many connections start afresh.
func (v *View) Reconnected(result Reconnected) {
	switch {
	case result.Reached > 0:
		v.line(green, "Restarting %s. loadout status shows the outcome.", count(result.Reached, "connection"))
	case result.Server != "":
		v.line(plain, "No app is running server.%s through loadout, so there is nothing to reconnect.", result.Server)
	default:
		v.line(plain, "No app is running a server through loadout, so there is nothing to reconnect.")
	}
}
