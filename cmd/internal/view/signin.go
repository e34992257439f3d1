package view

import (
	"github.com/loadout/loadout/drivers/secret"
	"github.com/loadout/loadout/reconcile/signin"
)

// SignInPage shows, at once, where to sign in.
func (v *View) SignInPage(page string, opened bool) {
	if opened {
		v.line(plain, "Sign in on the page that opens in your browser. If none does, open:")
	} else {
		v.line(plain, "To sign in, open this page in a browser on this machine:")
	}
	v.line(cyan, "  %s", page)
	_ = v.Flush() // A later Flush reports a failure.
}

// SignedIn says where a sign-in is kept, and for how long.
func (v *View) SignedIn(result signin.Result) {
	v.warnings(result.Warnings)
	if result.Place == secret.Memory {
		v.line(plain, "Signed in to %s, in memory only: no OS keyring is available.", result.Address)
		v.line(plain, "The sign-in ends when the app closes. Add --file to keep it in a file that only you can read.")
	} else {
		v.line(plain, "Signed in to %s. The token is in %s.", result.Address, placeName(result.Place))
	}
	v.resumed(result.Reconnected)
}

// SignedOut confirms that a sign-in is gone.
func (v *View) SignedOut(result signin.Result) {
	v.warnings(result.Warnings)
	if result.Removed || result.Reconnected > 0 {
		v.line(plain, "Signed out of %s.", result.Address)
	} else {
		v.line(plain, "You were not signed in to %s.", result.Address)
	}
	v.resumed(result.Reconnected)
}
