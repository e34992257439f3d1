package view

import "github.com/loadout/loadout/drivers/service"

// Service is the service of one manifest.
type Service struct {
	Format int           `json:"format"`
	Name   string        `json:"name"`
	Path   string        `json:"path"`
	Logs   string        `json:"logs"`
	State  service.State `json:"state,omitempty"`
	// Definition is the file's text, for --print.
	Definition string `json:"definition,omitempty"`
	Removed    bool   `json:"removed,omitempty"`
}

// Service says what has become of a service. flag reaches its manifest.
func (v *View) Service(s Service, flag string) {
	switch {
	case s.Definition != "":
		v.block(plain, "", s.Definition)
	case s.Removed:
		v.line(plain, "Stopped and removed %s. What it applied stays in place.", s.Name)
	case s.State == service.Absent:
		v.line(plain, "No service is installed for this manifest. If you want one, run loadout service install%s.", flag)
	default:
		v.line(bold, "%s is %s.", s.Name, s.State)
		v.line(plain, "  file  %s", s.Path)
		v.line(plain, "  logs  %s", s.Logs)
	}
}
