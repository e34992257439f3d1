package registry

import "testing"

func TestIntegrityGoesByTheStrongestDigest(t *testing.T) {
	const (
		sha1   = "sha1-qZk+NkcGgWq6PiVxeFDCbJzQ2J0="
		sha256 = "sha256-ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0="
	)
	for integrity, ok := range map[string]bool{
		sha1: true, sha256: true, "sha1-wrong " + sha256: true,
		sha1 + " sha512-wrong": false, "sha256-wrong": false, "md5-kAFQmDzST7DWlj99KOF/cg==": false, "": false,
	} {
		if err := checkIntegrity([]byte("abc"), integrity); ok != (err == nil) {
			t.Errorf("%q: got %v", integrity, err)
		}
	}
}
