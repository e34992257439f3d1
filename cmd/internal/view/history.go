package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// History lists generations, newest first.
func (v *View) History(history []state.Generation) {
	if len(history) == 0 {
		v.line(plain, "Nothing has been applied here.")
	}
	for i, g := range slices.Backward(history) {
		v.put(bold, fmt.Sprintf("%3d", g.Number))
		v.put(plain, "  "+localTime(g.Time)+"  "+strings.TrimSpace(g.Cause+" "+g.Revision))
		if i == len(history)-1 {
			v.put(green, " (current)")
		}
		v.end()
		for _, line := range Changed(g) {
			v.line(dim, "     %s", line)
		}
	}
}

// Changed names what a generation did, a line for each action.
func Changed(g state.Generation) []string {
	const most = 5
	var lines []string
	for _, action := range []plan.Action{plan.Create, plan.Update, plan.Remove, plan.Adopt} {
		if addresses := g.Changed[action]; len(addresses) > 0 {
			symbol, _ := mark(string(action))
			line := symbol + " " + spec.Join(addresses[:min(len(addresses), most)], ", ")
			if len(addresses) > most {
				line += fmt.Sprintf(" and %d more", len(addresses)-most)
			}
			lines = append(lines, line)
		}
	}
	return lines
}
