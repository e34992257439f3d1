// Package sshtest holds the test of git sources against a real OpenSSH server,
// which `just test-ssh` installs and runs. It has no code of its own.
package sshtest
