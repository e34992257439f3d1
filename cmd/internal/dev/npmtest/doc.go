// Package npmtest holds the tests of npm sources against a real Verdaccio, which
// `just test-npm` installs and runs on loopback. It has no code of its own.
package npmtest
