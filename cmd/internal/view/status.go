package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/loadout/loadout/reconcile"
)

// Status lists items by what they need.
func (v *View) Status(status *reconcile.Status) {
	width := 0
	for _, item := range status.Items {
		width = max(width, len(item.Address))
	}
	if width == 0 && len(status.Followed) == 0 {
		v.line(plain, "Nothing is declared yet.")
	}
	sections := []struct {
		state  reconcile.State
		title  string
		symbol string
		colour style
	}{
		{reconcile.NeedsYou, "Needs you", "!", red},
		{reconcile.Pending, "Pending", "~", yellow},
		{reconcile.OK, "Installed", "✓", green},
		{reconcile.Off, "Off", "-", dim},
	}
	v.warnings(status.Warnings)
	v.followed(status.Followed, status.Watch)
	v.Watch(status.Watch)
	drawn := reconcile.State("")
	for _, section := range sections {
		for _, item := range status.Items {
			if item.State != section.state {
				continue
			}
			if drawn != section.state {
				if drawn != "" {
					v.end()
				}
				drawn = section.state
				v.line(bold, "%s", section.title)
			}
			lines := append([]string{cmp.Or(item.Reason, strings.Join(item.Apps, ", "))}, connections(item)...)
			first, rest, _ := strings.Cut(strings.Join(lines, "\n"), "\n")
			v.put(section.colour, "  "+section.symbol+" ")
			v.line(plain, "%s", strings.TrimRight(fmt.Sprintf("%-*s  %s", width, item.Address, first), " "))
			v.block(plain, strings.Repeat(" ", width+6), rest)
		}
	}
	v.schedule(status.Updates)
}
