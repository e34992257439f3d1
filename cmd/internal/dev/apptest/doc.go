// Package apptest checks the loadout binary against real agent apps and real skills, behind the build tag "apps":
// run `just test-apps` or `just test-skills DIR`. It believes only what an app itself prints or sends, and never
// reads an app's config to decide that the app would load it.
package apptest
