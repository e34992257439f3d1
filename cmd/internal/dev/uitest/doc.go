// Package uitest holds the tests that drive the dashboard in real Chromium, which
// `just test-ui` runs. It has no code of its own.
package uitest
