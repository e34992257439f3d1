package main

import (
	"fmt"
	"strings"
)

// table is a Markdown table whose first row is the heading.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

// addSample adds a row of labels, then seconds, CPU seconds and peak MB.
func (t *table) addSample(r sample, labels ...string) {
	t.add(append(labels, fmt.Sprintf("%.3f", r.Seconds), fmt.Sprintf("%.3f", r.CPU), fmt.Sprintf("%.0f", r.PeakMB))...)
}

// print leaves out a table that has only its heading.
func (t table) print() {
	if len(t) < 2 {
		return
	}
	fmt.Println()
	for i, row := range t {
		fmt.Printf("| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Println(strings.Repeat("|---", len(row)) + "|")
		}
	}
}

// target is a figure and the most that it may be.
type target struct {
	name         string
	value, limit float64
}

// growthTargets holds the time and memory of each step to 1.5 times the factor by which large exceeds small.
func growthTargets(results map[cell]sample, factor float64, steps ...string) []target {
	var targets []target
	for _, step := range steps {
		small, haveSmall := results[cell{"small", loadout.program, step}]
		large, haveLarge := results[cell{"large", loadout.program, step}]
		if haveSmall && haveLarge {
			targets = append(targets,
				target{"large, " + step + ": time / small", large.Seconds / small.Seconds, factor * 1.5},
				target{"large, " + step + ": memory / small", large.PeakMB / small.PeakMB, factor * 1.5})
		}
	}
	return targets
}

func printTargets(targets []target) {
	t := table{{"Target", "Measured", "At most", "Result"}}
	for _, goal := range targets {
		result := "**missed**"
		if goal.value <= goal.limit {
			result = "met"
		}
		t.add(goal.name, fmt.Sprintf("%.3g", goal.value), fmt.Sprint(goal.limit), result)
	}
	t.print()
}
