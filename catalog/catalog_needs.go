package catalog

import "github.com/loadout/loadout/spec"

// Needs lists what a person must have before an entry works: the command that
// starts it, its variables as $NAME, its secrets, and "sign-in". The entry's
// Listing.Hint says how to get them.
func Needs(entry *spec.Declaration) []string {
	var needs []string
	if line := entry.Server.CommandLine(); len(line) > 0 {
		needs = append(needs, line[0].String())
	}
	for _, name := range entry.Server.Names(spec.Env) {
		needs = append(needs, "$"+name)
	}
	for _, name := range entry.Server.Names(spec.Secret) {
		needs = append(needs, "secret "+name)
	}
	if entry.Listing.SignIn {
		needs = append(needs, "sign-in")
	}
	return needs
}
