package main

import (
	"fmt"
	"strings"
)

// table is a Markdown table whose first row is the heading.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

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
