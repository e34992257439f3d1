// Package spec owns loadout's languages and the types they decode to: the
// manifest, the lock, resolved items and app descriptions. It imports no other
// package of loadout, and never fetches or writes a file.
package spec
