package app

import "github.com/loadout/loadout/spec"

// Oryn keeps its servers in browser storage, which no other program can reach.
var oryn = spec.App{
	Name: "oryn", Title: "Oryn",
	Signs:   []string{".orynrules"},
	Project: spec.Places{Rules: []spec.RulePlace{{Path: ".orynrules", Style: spec.RuleRegion}}},
}
