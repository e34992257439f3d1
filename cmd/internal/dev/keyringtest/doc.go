// Package keyringtest drives the real binary against a real Secret Service, on
// a bus and in a home of its own, behind the build tag keyring. See
// `just test-keyring`.
package keyringtest
